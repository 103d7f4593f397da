#include "target.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/capture.h"
#include "finding/outcome.h"
#include "report/annotations.h"
#include "report/json_report.h"
#include "report/markdown.h"
#include "report/terminal.h"

#define FILE_MARK "==> "
enum { MARKDOWN_LIMIT = 60000 };

static struct arena paths;
static const char *last_folder;

bool fuzz_judge(bool ok, const struct error *error)
{
	EXPECT(ok || error->message[0]);
	return ok;
}

/* Archives are unpacked beside the input, so the whole tempdir goes. */
static void remove_last_input(void)
{
	folder_remove(path_parent(&paths, last_folder));
	arena_release(&paths);
}

/* Not by cleanup_install(), which would take libFuzzer's signals. */
static const char *fresh_folder(void)
{
	struct error error;

	if (last_folder)
		remove_last_input();
	else
		atexit(remove_last_input);
	EXPECT((last_folder = tempdir_make(&paths, "input", &error)));
	return last_folder;
}

/* Not file_write(), whose care for whole files would take most of the time. */
static void put_file(const char *path, struct span contents)
{
	struct error ignored;

	if (folder_create(path_parent(&paths, path), &ignored))
		file_append(path, contents, &ignored);
}

const char *fuzz_file(const char *name, struct span contents)
{
	const char *folder = fresh_folder(), *path = arena_printf(&paths, "%s/%s", folder, name);

	put_file(path, contents);
	return path;
}

const char *fuzz_folder(struct span input)
{
	const char *folder = fresh_folder();

	for (struct span line; span_take_line(&input, &line);) {
		if (!span_starts(line, FILE_MARK))
			continue;
		const char *name = arena_copy(&paths, line.data, line.size) + strlen(FILE_MARK);
		const char *end = memmem(input.data, input.size, "\n" FILE_MARK, sizeof FILE_MARK);

		if ((name = path_confine(&paths, name)))
			put_file(arena_printf(&paths, "%s/%s", folder, name),
				 (struct span){ input.data,
						end ? (size_t)(end - input.data) : input.size });
	}
	return folder;
}

struct capture *fuzz_load(const char *path)
{
	struct error error = { "" };
	struct capture *capture =
		capture_load(path, "input", &(struct capture_defaults){ .arch = "sm_80" }, &error);

	fuzz_judge(capture, &error);
	return capture;
}

bool is_utf8(struct span text)
{
	for (size_t size; text.size; text = (struct span){ text.data + size, text.size - size })
		if (!(size = text_char_size(text)))
			return false;
	return true;
}

/* GitHub's runner obeys "##[" anywhere, and "::" at the start of a line. */
static void check_terminal_report(const struct outcome *outcome)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	EXPECT(stream);
	terminal_report(stream, outcome);
	fflush(stream);
	for (struct span rest = { text, size }, line; span_take_line(&rest, &line);)
		EXPECT(!text_starts(line.data + strspn(line.data, " \t"), "::"));
	annotations_print(stream, outcome);
	fclose(stream);
	EXPECT(is_utf8((struct span){ text, size }) && !strchr(text, '\r'));
	free(text);
}

void fuzz_report(struct outcome *outcome)
{
	struct strbuf markdown = STRBUF_INIT;
	cJSON *report = json_report_build(outcome);
	char *json = cJSON_PrintUnformatted(report);

	EXPECT(outcome->why && json && is_utf8(span_of(json)));
	check_terminal_report(outcome);
	markdown_add_report(&markdown, outcome, MARKDOWN_LIMIT);
	EXPECT(markdown.size <= MARKDOWN_LIMIT && is_utf8(strbuf_span(&markdown)));
	strbuf_release(&markdown);
	free(json);
	cJSON_Delete(report);
	outcome_release(outcome);
}
