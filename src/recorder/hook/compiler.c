#include "recorder/hook/compiler.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "binary/image.h"
#include "recorder/hook/interpose.h"
#include "recorder/hook/journal.h"
#include "recorder/hook/table.h"

/* Rows like those of cuda/calls.h. */
/* clang-format off */
#define CALL_nvrtcCreateProgram 0, PLAIN, (void **, handle)(const char *, source) \
	(const char *, name)(int, count)(const char **, headers)(const char **, header_names)
#define CALL_nvrtcDestroyProgram 0, PLAIN, (void **, handle)
#define CALL_nvrtcAddNameExpression 0, PLAIN, (void *, handle)(const char *, expression)
#define CALL_nvrtcCompileProgram 0, PLAIN, (void *, handle)(int, count)(const char **, options)
/* clang-format on */

/* A list, newest first. `bytes` is the journal's. */
struct text {
	struct text *next;
	char *name;
	struct span bytes;
};

struct program {
	char *name;
	struct span source;
	struct text *headers, *expressions, *files;
};

static handle_table programs;
static handle_table ptx_by_cubin; /* both are the journal's copies */
static __thread struct program *compiling;

bool compiler_is_running(void)
{
	return compiling != NULL;
}

const char *compiler_ptx_of(struct span cubin)
{
	return table_get(&ptx_by_cubin, journal_blob(cubin).bytes.data);
}

static void add_text(struct text **list, const char *name, struct span bytes)
{
	struct text *text = journal_allocate(1, sizeof *text);

	if (!text)
		return;
	*text = (struct text){ *list, journal_strdup(name), journal_blob(bytes).bytes };
	*list = text;
}

static void free_texts(struct text *list)
{
	for (struct text *next; list; list = next) {
		next = list->next;
		free(list->name);
		free(list);
	}
}

static void free_program(struct program *program)
{
	if (!program)
		return;
	free(program->name);
	free_texts(program->headers);
	free_texts(program->expressions);
	free_texts(program->files);
	free(program);
}

HOOK(nvrtcCreateProgram)
{
	int result = real(handle, source, name, count, headers, header_names);

	if (result)
		return result;
	journal_lock();
	struct program *program = journal_allocate(1, sizeof *program);

	if (program) {
		program->name = journal_strdup(name);
		program->source = journal_blob(span_of(source)).bytes;
		for (int i = 0; i < count; i++)
			add_text(&program->headers, header_names[i], span_of(headers[i]));
	}
	free_program(table_set(&programs, *handle, program));
	journal_unlock();
	return result;
}

HOOK_BEFORE(nvrtcDestroyProgram, free_program(table_set(&programs, handle ? *handle : NULL, NULL)))

HOOK(nvrtcAddNameExpression)
{
	int result = real(handle, expression);

	journal_lock();
	struct program *program = table_get(&programs, handle);

	if (!result && program)
		add_text(&program->expressions, expression, (struct span){ 0 });
	journal_unlock();
	return result;
}

void compiler_note_opened(const char *path, const char *mode)
{
	char resolved[PATH_MAX];

	if (*mode != 'r' || !realpath(path, resolved) || header_is_cudas(resolved) ||
	    !strncmp(resolved, "/proc/", 6) || !strncmp(resolved, "/sys/", 5))
		return;
	struct span text = read_whole_file(path);
	bool is_utf16 = span_starts(text, "\xff\xfe") || span_starts(text, "\xfe\xff");

	/* Anything else with a NUL in it is a precompiled header. */
	if (text.data && (is_utf16 || !memchr(text.data, '\0', text.size))) {
		journal_lock();
		add_text(&compiling->files, path, text);
		journal_unlock();
	}
	free((void *)text.data);
}

/* The caller frees the data. */
static struct span fetch_product(void *nvrtc, void *handle, const char *size_call, const char *call)
{
	int (*get_size)(void *, size_t *) = interpose_beside(nvrtc, size_call);
	int (*get)(void *, char *) = interpose_beside(nvrtc, call);
	size_t size = 0;

	if (!get_size || !get || get_size(handle, &size) || size <= 1)
		return (struct span){ 0 };
	char *data = calloc(size + 1, 1);

	if (data && get(handle, data) == 0)
		return (struct span){ data, size };
	free(data);
	return (struct span){ 0 };
}

static size_t count_texts(const struct text *list)
{
	size_t count = 0;

	for (; list; list = list->next)
		count++;
	return count;
}

static void add_headers(const struct text *list)
{
	event_number(count_texts(list));
	for (const struct text *text = list; text; text = text->next) {
		event_text(text->name);
		event_number(journal_blob(text->bytes).offset);
	}
}

static void record_compile(void *nvrtc, void *handle, struct program *program, bool succeeded,
			   int count, const char *const *options)
{
	int (*get_version)(int *, int *) = interpose_beside(nvrtc, "nvrtcVersion");
	int (*lower)(void *, const char *, const char **) =
		interpose_beside(nvrtc, "nvrtcGetLoweredName");
	struct span ptx = { 0 }, cubin = { 0 };
	int major = 0, minor = 0;
	char folder[PATH_MAX];

	if (get_version)
		get_version(&major, &minor);
	if (succeeded) {
		ptx = fetch_product(nvrtc, handle, "nvrtcGetPTXSize", "nvrtcGetPTX");
		cubin = fetch_product(nvrtc, handle, "nvrtcGetCUBINSize", "nvrtcGetCUBIN");
	}
	journal_lock();
	journal_note_context();
	struct blob ptx_blob = journal_blob(span_of(ptx.data));
	struct blob cubin_blob = journal_blob(cubin.data ? image_measure(cubin.data) : cubin);

	if (cubin_blob.offset)
		table_set(&ptx_by_cubin, cubin_blob.bytes.data, (void *)ptx_blob.bytes.data);
	event_begin(EVENT_COMPILE);
	event_text(program->name);
	event_text(getcwd(folder, sizeof folder));
	event_number((uint64_t)major * 1000 + (uint64_t)minor * 10);
	event_number(succeeded);
	event_number(journal_blob(program->source).offset);
	event_number(ptx_blob.offset);
	event_number(cubin_blob.offset);
	event_number(succeeded && count > 0 ? (uint64_t)count : 0);
	for (int i = 0; succeeded && i < count; i++)
		event_text(options[i]);
	event_number(count_texts(program->expressions));
	for (const struct text *text = program->expressions; text; text = text->next) {
		const char *lowered = NULL;

		event_text(text->name);
		event_text(succeeded && lower && !lower(handle, text->name, &lowered) ? lowered
										      : "");
	}
	add_headers(program->headers);
	add_headers(program->files);
	event_end();
	journal_unlock();
	free((void *)ptx.data);
	free((void *)cubin.data);
}

HOOK(nvrtcCompileProgram)
{
	journal_lock();
	struct program *program = table_get(&programs, handle);

	journal_unlock();
	if (!program || compiling)
		return real(handle, count, options);
	free_texts(program->files);
	program->files = NULL;
	compiling = program;
	int result = real(handle, count, options);

	compiling = NULL;
	record_compile(real, handle, program, result == 0, count, options);
	return result;
}
