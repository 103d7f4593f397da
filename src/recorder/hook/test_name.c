#include "recorder/hook/test_name.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>

#include "recorder/hook/driver.h"

#define CTEST_VARIABLE "KREPLAY_CTEST"

static bool started;

static void name_test(struct span google)
{
	const char *ctest = getenv(CTEST_VARIABLE) ?: "";
	const char *slash = memrchr(google.data, '/', google.size);
	const char *dot = memchr(google.data, '.', google.size);
	char name[1024];

	/* gtest_discover_tests names each test alike, but spells out a parameter after the '/'. */
	if (memmem(ctest, strlen(ctest), google.data,
		   slash && dot && slash > dot ? (size_t)(slash - google.data) : google.size))
		google.size = 0;
	snprintf(name, sizeof name, "%s%s%.*s", ctest, *ctest && google.size ? "/" : "",
		 (int)google.size, google.data);
	journal_lock();
	journal_name_test(name);
	journal_unlock();
}

void test_name_start(void)
{
	name_test(span_of(""));
	__atomic_store_n(&started, true, __ATOMIC_RELAXED);
}

/* The first argument of add_test, which CMake writes bare, in quotes or in brackets. */
static struct span added_test(const char *line)
{
	line += strspn(line, " \t");
	if (!span_starts(span_of(line), "add_test("))
		return (struct span){ 0 };
	line += strlen("add_test(");
	line += strspn(line, " ");
	size_t bracket = *line == '[' ? strspn(line + 1, "=") + 2 : 0;
	const char *start = line + (bracket ?: *line == '"');
	const char *end = bracket        ? strstr(start, bracket > 2 ? "]=" : "]]")
			  : *line == '"' ? strchr(start, '"')
					 : strchr(start, ' ');

	return (struct span){ end ? start : NULL, end ? (size_t)(end - start) : 0 };
}

FILE *test_name_tell_ctest(FILE *file, const char *path)
{
	if (strcmp(program_invocation_short_name, "ctest") != 0 || !strstr(path, ".cmake") ||
	    !journal_is_on_cpu())
		return file;
	FILE *copy = tmpfile();
	char *line = NULL;
	size_t room = 0;
	bool has_tests = false;

	while (copy && getline(&line, &room, file) > 0)
		fputs(line, copy);
	/* To ctest itself, a test's ENVIRONMENT adds up, and an unknown test is no error. */
	for (rewind(file); copy && getline(&line, &room, file) > 0;) {
		struct span name = added_test(line);

		if (name.data)
			fprintf(copy,
				"\nset_tests_properties([====[%.*s]====] PROPERTIES ENVIRONMENT "
				"[====[" CTEST_VARIABLE "=%.*s]====])\n",
				(int)name.size, name.data, (int)name.size, name.data);
		has_tests |= name.data != NULL;
	}
	free(line);
	bool use_copy = has_tests && fflush(copy) == 0;

	if (copy)
		fclose(use_copy ? file : copy);
	rewind(use_copy ? copy : file);
	return use_copy ? copy : file;
}

static void read_google_test(struct span line)
{
	static const char begins[] = "[ RUN      ] ", plain_colour[] = "\033[m";
	const char *mark = memmem(line.data, line.size, begins, strlen(begins));
	struct span name =
		mark ? span_from(line, (size_t)(mark - line.data) + strlen(begins)) : span_of("");

	if (!mark && !span_contains(line, "[       OK ] ") &&
	    !span_contains(line, "[  FAILED  ] ") && !span_contains(line, "[  SKIPPED ] "))
		return;
	if (span_starts(name, plain_colour))
		name = span_from(name, strlen(plain_colour));
	name_test(name);
}

/* GoogleTest is linked statically. But it flushes a line of its own as each test begins and ends,
 * which is then still in the stream's buffer, even if that is flushed line by line. */
EXPORTED int fflush(FILE *stream)
{
	static void *next;

	if (stream == stdout && __atomic_load_n(&started, __ATOMIC_RELAXED)) {
		flockfile(stream);
		const char *start = stream->_IO_buf_base, *end = stream->_IO_write_ptr;

		if (start && end == start && __flbf(stream))
			end = memchr(start, '\n', (size_t)(stream->_IO_buf_end - start));
		struct span text = { start, start && end ? (size_t)(end - start) : 0 }, line;

		while (span_take_line(&text, &line))
			read_google_test(line);
		funlockfile(stream);
	}
	return ((__typeof__(fflush) *)interpose_libc("fflush", &next))(stream);
}
