/* roles.h - the two things that a worker can be. Each turns a request into its reply. */
#ifndef KREPLAY_WORKER_ROLES_H
#define KREPLAY_WORKER_ROLES_H

#include "base/wire.h"

void compiler_answer(struct wire *request, struct wire *reply);
void executor_answer(struct wire *request, struct wire *reply);

/* The compiler's second tool: nvJitLink, which turns PTX into a cubin. */
void assembler_open(const char *library_path);
/* `options` has room for one more. */
void assembler_answer(const char *name, struct span ptx, const char **options, size_t option_count,
		      struct wire *reply);

/* From here on this process loads libraries, reads only `readable`, and writes only `scratch`, so
 * that an #include cannot quote the runner's files. */
void confine(const char *scratch, const char **readable, size_t readable_count);

#endif
