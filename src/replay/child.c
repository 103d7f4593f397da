#include "replay/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/parts.h"
#include "base/text.h"
#include "worker/protocol.h"

enum { CANNOT_EXECUTE = 127, FIRST_SPARE_FD = WORKER_LIBRARY_FD + 1, LAST_WORDS_SIZE = 300 };

struct launch {
	int program, socket, log, library;
	pid_t parent;
	char *argv[3];
	struct strings environment;
};

/* A list of what may pass, so that no token does, nor the capture hook's LD_PRELOAD. */
static bool may_inherit(const char *variable)
{
	static const char *const prefixes[] = { "LD_LIBRARY_PATH=", "CUDA_", "KREPLAY_CPU_",
						"HOME=" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts(variable, prefixes[i]))
			return true;
	return false;
}

static _Noreturn void give_up(int log, const char *why)
{
	file_write_all(log, why, strlen(why));
	_exit(CANNOT_EXECUTE);
}

/* Between fork and exec: only async-signal-safe calls. */
static _Noreturn void become_worker(const struct launch *launch, const sigset_t *signals)
{
	/* Out of the way first, since any of them may sit on a number that another is to take. */
	int program = fcntl(launch->program, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int socket = fcntl(launch->socket, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int log = fcntl(launch->log, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int library = fcntl(launch->library, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (program < 0 || socket < 0 || log < 0 || (launch->library >= 0 && library < 0))
		give_up(launch->log, "Too many open files\n");
	setpgid(0, 0); /* so that Ctrl-C is not charged to a kernel as a crash */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != launch->parent)
		_exit(1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	dup2(nowhere >= 0 ? nowhere : log, STDIN_FILENO);
	dup2(nowhere >= 0 ? nowhere : log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	dup2(socket, WORKER_SOCKET);
	if (library >= 0)
		dup2(library, WORKER_LIBRARY_FD);
	cleanup_resume_signals(signals);
	fexecve(program, launch->argv, (char **)launch->environment.items);
	give_up(STDERR_FILENO, "it could not be executed: it needs glibc's dynamic loader, and "
			       "memory or a TMPDIR that allows programs\n");
}

static pid_t fork_worker(struct launch *launch, const struct child_setup *setup,
			 struct arena *arena)
{
	sigset_t signals;

	for (char **variable = environ; *variable; variable++)
		if (may_inherit(*variable))
			VEC_PUSH(launch->environment, *variable);
	VEC_EACH (variable, setup->variables)
		VEC_PUSH(launch->environment, *variable);
	VEC_PUSH(launch->environment, arena_printf(arena, "TMPDIR=%s", setup->scratch));
	VEC_PUSH(launch->environment, NULL);

	cleanup_hold_signals(&signals);
	pid_t pid = fork();

	if (pid == 0)
		become_worker(launch, &signals);
	if (pid > 0)
		cleanup_watch_child(pid);
	cleanup_resume_signals(&signals);
	return pid;
}

bool child_start(struct child *child, const struct child_setup *setup, struct error *error)
{
	struct launch launch = { .program = part_descriptor(PART_WORKER, error),
				 .library = setup->library,
				 .parent = getpid(),
				 .argv = { "kreplay-worker", (char *)setup->role } };
	struct arena arena = { 0 };
	int sockets[2] = { -1, -1 };
	pid_t pid = -1;

	if (launch.program < 0)
		return false;
	char *log_path = arena_printf(&arena, "%s/log-XXXXXX", setup->scratch);

	launch.log = mkostemp(log_path, O_CLOEXEC);
	if (launch.log >= 0 && unlink(log_path) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0) {
		launch.socket = sockets[1];
		pid = fork_worker(&launch, setup, &arena);
	}
	if (pid < 0) {
		error_format(error, "cannot start a %s: %s", setup->role, strerror(errno));
		close(sockets[0]);
		close(launch.log);
	} else {
		*child = (struct child){ pid, sockets[0], launch.log };
	}
	close(sockets[1]);
	VEC_RELEASE(launch.environment);
	arena_release(&arena);
	return pid > 0;
}

static void add_last_words(int log, struct strbuf *how)
{
	char tail[LAST_WORDS_SIZE];
	off_t end = lseek(log, 0, SEEK_END);
	ssize_t size = pread(log, tail, sizeof tail, MAX_OF(end - LAST_WORDS_SIZE, 0));
	struct span rest = { tail, size > 0 ? (size_t)size : 0 }, last = { 0 };

	for (struct span line; span_take_line(&rest, &line);)
		last = line.size ? line : last;
	if (last.size)
		strbuf_printf(how, ": %.*s", (int)last.size, last.data);
}

bool child_stop(struct child *child, struct strbuf *how)
{
	sigset_t signals;
	int status = 0;

	if (!child->pid)
		return false;
	cleanup_hold_signals(&signals);
	kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	cleanup_forget_child(child->pid);
	cleanup_resume_signals(&signals);
	if (how) {
		if (WIFSIGNALED(status))
			strbuf_printf(how, "signal %d, %s", WTERMSIG(status),
				      strsignal(WTERMSIG(status)));
		else
			strbuf_printf(how, "exit status %d", WEXITSTATUS(status));
		add_last_words(child->log, how);
	}
	close(child->socket);
	close(child->log);
	*child = (struct child){ 0 };
	return WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
}

bool child_is_lost(const struct child *child)
{
	return poll(&(struct pollfd){ child->socket, POLLIN, 0 }, 1, 0) > 0;
}

uint64_t child_resident_bytes(const struct child *child)
{
	struct strbuf path = STRBUF_INIT, text = STRBUF_INIT;
	struct error ignored;

	strbuf_printf(&path, "/proc/%d/statm", (int)child->pid);
	file_read(path.data, &text, &ignored);
	uint64_t pages = strtoull(text.data + strcspn(text.data, " "), NULL, 10);

	strbuf_release(&path);
	strbuf_release(&text);
	return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}
