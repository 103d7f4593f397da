#include "ptx/problem.h"

#include <stdarg.h>
#include <stdio.h>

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
