/* The two ends that even the lowest modules need, so they call none. The CPU device, which lives in
 * the user's program, has an out_of_memory() of its own. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

void out_of_memory(void)
{
	fflush(stdout);
	fputs("kreplay: out of memory\n", stderr);
	exit(EXIT_TROUBLE);
}

void bug_at(const char *file, int line, const char *what)
{
	fflush(stdout);
	fprintf(stderr, "kreplay: internal error at %s:%d: %s\n", file, line, what);
	abort();
}
