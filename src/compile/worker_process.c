#include "compile/worker_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/match.h"
#include "base/process.h"
#include "base/text.h"
#include "worker/protocol.h"

enum { LAST_WORDS_SIZE = 300 };

/* A list of what may pass, so that no token does, nor the capture hook's LD_PRELOAD. */
static const char inherited[] = "LD_LIBRARY_PATH=* CUDA_* KREPLAY_CPU_* HOME=*";

static pid_t start_worker(int program, int socket, int log, const struct worker_setup *setup,
			  struct arena *arena)
{
	static const char not_executed[] = "it could not be executed: it needs glibc's dynamic "
					   "loader, and memory or a TMPDIR that allows programs\n";
	struct strings environment = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (word_is_among(span_of(*variable), inherited))
			ARENA_PUSH(arena, environment, *variable);
	VEC_EACH (variable, setup->variables)
		ARENA_PUSH(arena, environment, *variable);
	ARENA_PUSH(arena, environment, arena_printf(arena, "TMPDIR=%s", setup->scratch));
	ARENA_PUSH(arena, environment, NULL);
	pid_t pid = subprocess_start(&(struct subprocess){
		.program_fd = program,
		.argv = (char *[]){ "kreplay-worker", (char *)setup->role, NULL },
		.envp = (char **)environment.items,
		.fds = { SUBPROCESS_NULL, SUBPROCESS_NULL,
			 log, [WORKER_SOCKET] = socket, [WORKER_LIBRARY_FD] = setup->library },
		.fd_count = WORKER_LIBRARY_FD + (setup->library >= 0),
		.no_core = true,
	});

	if (pid > 0 && errno) {
		const char *why = errno == EMFILE ? "Too many open files\n" : not_executed;

		file_write_all(log, why, strlen(why));
	}
	return pid;
}

bool worker_process_start(struct worker_process *child, const struct worker_setup *setup,
			  struct error *error)
{
	int program = embedded_descriptor(EMBEDDED_WORKER, error), sockets[2] = { -1, -1 };
	struct arena arena = { 0 };
	pid_t pid = -1;

	if (program < 0)
		return false;
	char *log_path = arena_printf(&arena, "%s/log-XXXXXX", setup->scratch);
	int log = mkostemp(log_path, O_CLOEXEC);

	if (log >= 0 && unlink(log_path) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0)
		pid = start_worker(program, sockets[1], log, setup, &arena);
	if (pid < 0) {
		error_format(error, "cannot start a %s: %s", setup->role, strerror(errno));
		close(sockets[0]);
		close(log);
	} else {
		*child = (struct worker_process){ pid, sockets[0], log };
	}
	close(sockets[1]);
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

bool worker_process_stop(struct worker_process *child, struct strbuf *how)
{
	if (!child->pid)
		return false;
	int status = subprocess_stop(child->pid);

	if (how) {
		subprocess_describe(how, status);
		add_last_words(child->log, how);
	}
	close(child->socket);
	close(child->log);
	*child = (struct worker_process){ 0 };
	return WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
}

bool worker_process_is_lost(const struct worker_process *child)
{
	return poll(&(struct pollfd){ child->socket, POLLIN, 0 }, 1, 0) > 0;
}

uint64_t worker_process_resident_bytes(const struct worker_process *child)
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
