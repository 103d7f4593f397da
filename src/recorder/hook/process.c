/* The ways to end that run no destructor. Any other end marks the last schedule as incomplete. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/hook/interpose.h"
#include "recorder/hook/journal.h"

EXPORTED void _exit(int status)
{
	journal_mark_ended(true);
	for (;;)
		syscall(SYS_exit_group, status);
}

EXPORTED void _Exit(int status)
{
	_exit(status);
}

#define EXEC_CALLS(ROW)                                                                            \
	ROW(execv, (const char *path, char *const argv[]), (path, argv))                           \
	ROW(execvp, (const char *file, char *const argv[]), (file, argv))                          \
	ROW(execve, (const char *path, char *const argv[], char *const envp[]),                    \
	    (path, argv, envp))                                                                    \
	ROW(execvpe, (const char *file, char *const argv[], char *const envp[]),                   \
	    (file, argv, envp))                                                                    \
	ROW(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, envp))

#define EXEC_WRAPPER(name, params, args)                                                           \
	static void *next_##name;                                                                  \
	EXPORTED int name params                                                                   \
	{                                                                                          \
		__typeof__(name) *real = interpose_libc(#name, &next_##name);                      \
                                                                                                   \
		journal_mark_ended(true);                                                          \
		int result = real args;                                                            \
                                                                                                   \
		journal_mark_ended(false);                                                         \
		return result;                                                                     \
	}
EXEC_CALLS(EXEC_WRAPPER)

/* Between fork and exec it is not safe to call the dynamic loader. */
__attribute__((constructor)) static void find_exec_calls(void)
{
#define EXEC_FIND(name, params, args) interpose_libc(#name, &next_##name);
	EXEC_CALLS(EXEC_FIND)
}
