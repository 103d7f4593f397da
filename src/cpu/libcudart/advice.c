/* advice.c - tells the user what to do, through the hook if it is loaded. */
#include "cpu/libcudart/runtime.h"

#include <stdarg.h>
#include <stdio.h>

#include "cuda/cpu_device.h"

void runtime_advise(const char *format, ...)
{
	extern hook_advise_fn kreplayAdvise __attribute__((weak));
	char words[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(words, sizeof words, format, arguments);
	va_end(arguments);
	if (kreplayAdvise)
		kreplayAdvise(words);
	else
		fprintf(stderr, "kreplay: %s\n", words);
}
