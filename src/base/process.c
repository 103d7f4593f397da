#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/wire.h"

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127, MOST_OUTPUT = 16 << 20, READ_SIZE = 1 << 16 };

/* Any descriptor may sit on a number that another is to take. */
static bool move_aside(int *fd)
{
	int moved =
		*fd < SUBPROCESS_MOST_FDS ? fcntl(*fd, F_DUPFD_CLOEXEC, SUBPROCESS_MOST_FDS) : *fd;

	if (moved < 0 && errno == EINVAL) /* the limit lies below the number that was asked for */
		errno = EMFILE;
	*fd = moved < 0 ? *fd : moved;
	return moved >= 0;
}

/* An empty root has no /dev/null; the child's stderr then has to do. */
static bool place_descriptors(struct subprocess *setup)
{
	for (int i = 0; i < setup->fd_count; i++) {
		int *fd = &setup->fds[i];

		if (*fd == SUBPROCESS_NULL && (*fd = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
			*fd = setup->fds[STDERR_FILENO];
		if (!move_aside(fd))
			return false;
	}
	for (int i = 0; i < setup->fd_count; i++)
		dup2(setup->fds[i], i);
	return true;
}

/* Between fork and exec: only async-signal-safe calls. A failure's errno goes to `report`. */
static _Noreturn void become(struct subprocess setup, pid_t parent, int report,
			     const sigset_t *signals)
{
	if (!setup.foreground)
		setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	if (setup.no_core)
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	if (move_aside(&report) && (setup.program || move_aside(&setup.program_fd)) &&
	    place_descriptors(&setup)) {
		cleanup_resume_signals(setup.foreground ? setup.foreground : signals);
		if (setup.program)
			execvpe(setup.program, setup.argv, setup.envp);
		else
			fexecve(setup.program_fd, setup.argv, setup.envp);
	}
	int cause = errno;

	file_write_all(report, &cause, sizeof cause);
	_exit(cause == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
}

pid_t subprocess_start(const struct subprocess *setup)
{
	sigset_t signals;
	int report[2];

	if (pipe2(report, O_CLOEXEC) != 0)
		return -1;
	cleanup_hold_signals(&signals);
	pid_t parent = getpid(), pid = fork();

	if (pid == 0)
		become(*setup, parent, report[1], &signals);
	int cause = pid < 0 ? errno : 0;

	if (pid > 0 && !setup->foreground)
		cleanup_watch_child(pid);
	cleanup_resume_signals(&signals);
	close(report[1]);
	while (read(report[0], &cause, sizeof cause) < 0 && errno == EINTR)
		; /* exec closes the pipe */
	close(report[0]);
	if (pid > 0 && (cause == EMFILE || cause == ENFILE)) { /* no fault of the program's */
		subprocess_wait(pid);
		pid = -1;
	}
	errno = cause;
	return pid;
}

int subprocess_wait(pid_t pid)
{
	sigset_t signals;
	int status = 0;

	cleanup_hold_signals(&signals);
	waitpid(pid, &status, 0);
	cleanup_forget_child(pid);
	cleanup_resume_signals(&signals);
	return status;
}

int subprocess_stop(pid_t pid)
{
	kill(-pid, SIGKILL);
	kill(pid, SIGKILL); /* it may have left its group */
	return subprocess_wait(pid);
}

void subprocess_describe(struct strbuf *out, int status)
{
	if (WIFSIGNALED(status))
		strbuf_printf(out, "signal %d, %s", WTERMSIG(status), strsignal(WTERMSIG(status)));
	else
		strbuf_printf(out, "exit status %d", WEXITSTATUS(status));
}

static bool read_to_end(int input, double seconds, struct strbuf *text)
{
	double deadline = wire_now() + MIN_OF(seconds, budget_left());

	while (text->size < MOST_OUTPUT && wire_now() < deadline) {
		if (poll(&(struct pollfd){ input, POLLIN, 0 }, 1, 100) <= 0)
			continue;
		strbuf_reserve(text, READ_SIZE);
		ssize_t size = read(input, text->data + text->size, READ_SIZE);

		if (size <= 0)
			return size == 0;
		strbuf_set_size(text, text->size + (size_t)size);
	}
	return false;
}

bool subprocess_output(char *const *argv, char *const *envp, int errors, double seconds,
		       struct strbuf *out, struct error *error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_set(error, "cannot make a pipe: %s", strerror(errno));
	pid_t child = subprocess_start(&(struct subprocess){
		.program = argv[0],
		.argv = argv,
		.envp = envp,
		.fds = { SUBPROCESS_NULL, ends[1], errors },
		.fd_count = 3,
	});
	int failure = errno;

	close(ends[1]);
	bool ok = !failure && read_to_end(ends[0], seconds, out);

	if (child > 0 && (ok ? subprocess_wait(child) : subprocess_stop(child)) != 0)
		ok = false;
	close(ends[0]);
	return ok || error_set(error, "%s: %s", argv[0],
			       failure ? strerror(failure) : "it failed, or took too long");
}
