/* options.c - the sanitizers' options, built in because workers get no environment to speak of. */
#include <sanitizer/asan_interface.h>

const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
	return RUNTIME_OPTIONS;
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1";
}
