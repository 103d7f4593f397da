/* error.h - the three ways to fail: return an error, end the command, or abort on a bug. */
#ifndef KREPLAY_BASE_ERROR_H
#define KREPLAY_BASE_ERROR_H

#include <stdbool.h>
#include <stdlib.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

enum { EXIT_PASSED = 0, EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

/* The message may quote foreign text: print it through text.h. */
struct error {
	char message[2048];
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Both yield false, for `return error_set(...)`. The prefix goes before the present message. */
#define error_set(...) (error_format(__VA_ARGS__), false)
#define error_prefix(...) (error_prepend(__VA_ARGS__), false)

/* Print one safe line on stderr. die() then exits with EXIT_TROUBLE, cleaning up. */
void complain(const char *format, ...) PRINTF_LIKE(1);
#define die(...) (complain(__VA_ARGS__), exit(EXIT_TROUBLE))

_Noreturn void out_of_memory(void);
_Noreturn void bug_at(const char *file, int line, const char *what);
#define BUG(what) bug_at(__FILE__, __LINE__, what)

#endif
