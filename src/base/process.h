/* process.h - the one way to start a child. Every child dies with kreplay. */
#ifndef KREPLAY_BASE_PROCESS_H
#define KREPLAY_BASE_PROCESS_H

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"

enum { SUBPROCESS_MOST_FDS = 5, SUBPROCESS_NULL = -1 };

struct subprocess {
	const char *program; /* a path, or a name to look for in PATH */
	int program_fd;      /* what is run if `program` is NULL */
	char *const *argv, *const *envp;
	/* What its first `fd_count` descriptors are to be; SUBPROCESS_NULL is /dev/null. */
	int fds[SUBPROCESS_MOST_FDS], fd_count;
	bool no_core;
	/* If set, its signal mask; it then shares the terminal's signals, and the caller reaps it.
	 * Otherwise it leads a process group, so that Ctrl-C is not taken for its crash. */
	const sigset_t *foreground;
};

/* Returns -1 and sets errno if there is no child. Otherwise errno is 0, or tells why the program
 * could not be run; the child then exits as a shell would, with 127 or 126. */
pid_t subprocess_start(const struct subprocess *setup);
/* Reaps a child that is not in the foreground, and returns its wait status. */
int subprocess_wait(pid_t pid);
/* The same after killing its group. */
int subprocess_stop(pid_t pid);
/* Runs argv[0] to its end, within `seconds` and the run's time budget, and appends what it prints.
 * Its standard error is the descriptor `errors`. Fails unless it exits with 0. */
bool subprocess_output(char *const *argv, char *const *envp, int errors, double seconds,
		       struct strbuf *out, struct error *error);
/* Appends "exit status 1" or "signal 9, Killed". */
void subprocess_describe(struct strbuf *out, int status);

#endif
