#include "cpu/util/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

CUresult problem_set(struct problem *problem, enum cpu_problem kind, CUresult result,
		     const char *format, ...)
{
	*problem = (struct problem){ .kind = kind, .result = result };
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(problem->message, sizeof(problem->message), format, arguments);
	va_end(arguments);
	for (char *c = problem->message; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = ' ';
	return result;
}

/* For base/, in place of kreplay's own: the user's program must not seem to end of its own accord.
 * Sizes that a kernel or its caller chooses are allocated where failure is an error code. */
void out_of_memory(void)
{
	fputs("kreplay CPU device: out of memory\n", stderr);
	abort();
}
