/* kreplay.c - what the main program needs under the sanitizers. */
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/text.h"

const char *__ubsan_default_options(void);
int __real_execvpe(const char *file, char *const argv[], char *const envp[]);
int __wrap_execvpe(const char *file, char *const argv[], char *const envp[]);

/* Built in, since many tests give kreplay an environment of their own. */
const char *__asan_default_options(void)
{
	return RUNTIME_OPTIONS;
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1";
}

__attribute__((constructor)) static void look_for_leaks_at_exit(void)
{
	atexit(__lsan_do_leak_check);
}

/* A captured command gets an instrumented hook, so it needs the runtime in front of that.
 * Its crashes stay its own: some are meant, and a test notices any other. */
int __wrap_execvpe(const char *file, char *const argv[], char *const envp[])
{
	static const char preload[] = "LD_PRELOAD=", options[] = "ASAN_OPTIONS=";
	struct arena arena = { 0 };
	struct strings variables = { 0 };

	for (; *envp; envp++) {
		const char *variable = *envp;

		if (text_starts(variable, preload))
			variable = arena_printf(&arena, "%s%s:%s", preload, RUNTIME,
						variable + strlen(preload));
		else if (text_starts(variable, options))
			variable = arena_printf(&arena, "%s:%s:handle_segv=0", variable,
						RUNTIME_OPTIONS);
		VEC_PUSH(variables, variable);
	}
	VEC_PUSH(variables, NULL);
	return __real_execvpe(file, argv, (char **)variables.items);
}
