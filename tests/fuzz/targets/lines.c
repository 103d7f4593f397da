/* JSON Lines. The streaming reader gives what decoding the whole file gives, and parsing into an
 * arena what parsing on the heap gives. */
#include "base/lines.h"

#include <unistd.h>

#include "../target.h"
#include "base/json.h"

static size_t longest_read = SIZE_MAX;

ssize_t __real_read(int fd, void *data, size_t size);
ssize_t __wrap_read(int fd, void *data, size_t size);

/* As from a slow pipe, so that characters and line endings fall across reads. */
ssize_t __wrap_read(int fd, void *data, size_t size)
{
	return __real_read(fd, data, MIN_OF(size, longest_read));
}

static void expect_same_tree(const cJSON *ours, const cJSON *theirs)
{
	for (; theirs; ours = ours->next, theirs = theirs->next) {
		EXPECT(ours && ours->type == theirs->type);
		EXPECT(text_equal(ours->string, theirs->string));
		EXPECT(text_equal(ours->valuestring, theirs->valuestring));
		EXPECT(ours->valuedouble == theirs->valuedouble);
		expect_same_tree(ours->child, theirs->child);
	}
	EXPECT(!ours);
}

/* The generator gets a kernel's input as it was written. */
static void check_members(struct span line, const cJSON *object, struct arena *arena)
{
	struct error error;

	for (const cJSON *member = object->child; member && member->string; member = member->next) {
		const char *text = json_member_as_written(line, object, member->string, arena);
		cJSON *again = json_parse(span_of(text), &error);

		EXPECT(!text == !json_get(object, member->string) && !text == !again);
		if (again)
			expect_same_tree(json_get(object, member->string)->child, again->child);
		cJSON_Delete(again);
	}
}

static bool check_json(struct span line)
{
	struct arena arena = { 0 };
	struct error error = { "" };
	const cJSON *ours = json_parse_in(line, &arena, &error);
	cJSON *theirs = json_parse(line, &error);
	bool ok = fuzz_judge(theirs, &error);

	if (ours) {
		expect_same_tree(ours, theirs);
		check_members(line, ours, &arena);
	}
	cJSON_Delete(theirs);
	arena_release(&arena);
	return ok;
}

/* A CR that ends the file stays. */
static void end_lines_in_lf(struct strbuf *text)
{
	for (size_t i = 0; i + 1 < text->size; i++)
		if (text->data[i] == '\r' && text->data[i + 1] != '\n')
			text->data[i] = '\n';
}

bool fuzz_one(struct span input)
{
	struct strbuf whole = STRBUF_INIT;
	struct lines lines;
	struct span line;
	bool ok = true;

	strbuf_add(&whole, input.data, input.size);
	text_decode(&whole);
	end_lines_in_lf(&whole);
	EXPECT(lines_open(&lines, fuzz_file("a.jsonl", input), SIZE_MAX));
	longest_read = 1 + input.size % 64;
	for (struct span rest = strbuf_span(&whole), wanted; span_take_line(&rest, &wanted);) {
		EXPECT(lines_next(&lines, &line) == LINE_READ && span_equal(line, wanted));
		EXPECT(lines.is_utf16 ||
		       span_equal(line, span_slice(input, lines_offset(&lines, line), line.size)));
		ok &= check_json(line);
	}
	EXPECT(lines_next(&lines, &line) == LINE_NONE_LEFT);
	longest_read = SIZE_MAX;
	lines_close(&lines);
	strbuf_release(&whole);
	return ok;
}
