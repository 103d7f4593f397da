#include "generator/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/environment.h"
#include "base/process.h"
#include "base/text.h"
#include "recorder/hook/journal_format.h"

#define UTF8_BOM "\xef\xbb\xbf" /* .NET starts a stream with one; cJSON skips it */

enum { READ_SIZE = 65536, LOG_SIZE = 2048, LOG_LINES = 12 };

/* Leaves the child's ends in `theirs`; whatever could not be opened is -1. */
static bool open_pipes(int ours[PROCESS_STREAMS], int theirs[PROCESS_STREAMS])
{
	bool ok = true;

	for (int stream = 0; stream < PROCESS_STREAMS; stream++) {
		int ends[2] = { -1, -1 };

		ok = ok && pipe2(ends, O_CLOEXEC) == 0;
		ours[stream] = ends[stream == STDIN_FILENO];
		theirs[stream] = ends[stream != STDIN_FILENO];
		ok = ok && fcntl(ours[stream], F_SETFL, O_NONBLOCK) == 0;
	}
	return ok;
}

static void close_pipe(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static pid_t start_shell(const char *command, const int streams[PROCESS_STREAMS])
{
	struct arena arena = { 0 };
	pid_t pid = subprocess_start(&(struct subprocess){
		.program = "/bin/sh",
		.argv = (char *[]){ "sh", "-c", (char *)command, NULL },
		/* Without its journal folder the capture hook records nothing. */
		.envp = environment_without_tokens(&arena, JOURNAL_FOLDER_VARIABLE "=*"),
		.fds = { streams[0], streams[1], streams[2] },
		.fd_count = PROCESS_STREAMS,
	});

	arena_release(&arena);
	return pid;
}

bool process_start(struct process *process, const char *command, struct error *error)
{
	int theirs[PROCESS_STREAMS];

	*process = (struct process){ .request = STRBUF_INIT,
				     .output = STRBUF_INIT,
				     .log = STRBUF_INIT };
	pid_t pid = open_pipes(process->pipes, theirs) ? start_shell(command, theirs) : -1;

	if (pid < 0)
		error_format(error, "cannot start the generator: %s", strerror(errno));
	for (int stream = 0; stream < PROCESS_STREAMS; stream++) {
		close_pipe(&theirs[stream]);
		if (pid < 0)
			close_pipe(&process->pipes[stream]);
	}
	process->pid = MAX_OF(pid, 0);
	return pid > 0;
}

static void drop_front(struct strbuf *text, size_t size)
{
	memmove(text->data, text->data + size, text->size - size);
	strbuf_set_size(text, text->size - size);
}

static void send_more(struct process *process)
{
	size_t left = process->request.size - process->sent;
	ssize_t size = left ? write(process->pipes[STDIN_FILENO],
				    process->request.data + process->sent, left)
			    : 0;

	if (size > 0)
		process->sent += (size_t)size;
	else if (size < 0 && errno == EPIPE) /* nobody is left to read the rest */
		strbuf_set_size(&process->request, process->sent);
}

static void receive_more(int *fd, struct strbuf *text)
{
	if (*fd < 0)
		return;
	strbuf_reserve(text, READ_SIZE);
	ssize_t size = read(*fd, text->data + text->size, READ_SIZE);

	if (size > 0)
		strbuf_set_size(text, text->size + (size_t)size);
	else if (size == 0)
		close_pipe(fd);
}

void process_ask(struct process *process, struct strbuf *line)
{
	strbuf_release(&process->request);
	process->request = *line;
	process->sent = 0;
	*line = STRBUF_INIT;
	strbuf_release(&process->log);
	send_more(process);
}

bool process_has_read(const struct process *process)
{
	int unread = 0;

	ioctl(process->pipes[STDIN_FILENO], FIONREAD, &unread);
	return (size_t)unread < process->sent;
}

void process_watch(const struct process *process, struct pollfd watched[PROCESS_STREAMS])
{
	for (int stream = 0; stream < PROCESS_STREAMS; stream++)
		watched[stream] = (struct pollfd){ process->pid ? process->pipes[stream] : -1,
						   stream == STDIN_FILENO ? POLLOUT : POLLIN, 0 };
	if (process->sent == process->request.size)
		watched[STDIN_FILENO].fd = -1;
}

void process_pump(struct process *process)
{
	send_more(process);
	receive_more(&process->pipes[STDOUT_FILENO], &process->output);
	receive_more(&process->pipes[STDERR_FILENO], &process->log);
	if (process->log.size > LOG_SIZE)
		drop_front(&process->log, process->log.size - LOG_SIZE);
}

static bool starts_object(const char *line)
{
	line += text_starts(line, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	line += strspn(line, " \t");
	return *line == '{' && line[1 + strspn(line + 1, " \t")] == '"';
}

bool process_take_reply(struct process *process, struct strbuf *line)
{
	struct strbuf *output = &process->output;
	size_t taken = 0;
	bool found = false;

	if (output->size && process->pipes[STDOUT_FILENO] < 0) /* the last line needs no LF */
		strbuf_putc(output, '\n');
	for (const char *end; !found && (end = memchr(output->data + process->scanned, '\n',
						      output->size - process->scanned));) {
		process->scanned = (size_t)(end + 1 - output->data);
		found = starts_object(output->data + taken);
		strbuf_add(found ? line : &process->log, output->data + taken,
			   process->scanned - taken - found);
		taken = process->scanned;
	}
	if (taken)
		drop_front(output, taken);
	process->scanned = found ? 0 : output->size;
	return found;
}

bool process_has_exited(const struct process *process)
{
	siginfo_t info = { 0 };

	waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return info.si_pid != 0;
}

void process_dismiss(struct process *process)
{
	process->sent = process->request.size;
	close_pipe(&process->pipes[STDIN_FILENO]);
}

static void add_last_lines(struct strbuf *out, struct span text)
{
	size_t start = text.size - MIN_OF(text.size, LOG_SIZE), lines = 0;

	for (size_t at = text.size; at > start + 1; at--)
		if (text.data[at - 2] == '\n' && ++lines == LOG_LINES)
			start = at - 1;
	for (size_t at = start; at < text.size; at++)
		if (text.data[at])
			strbuf_putc(out, text.data[at]);
}

int process_stop(struct process *process, struct strbuf *log)
{
	if (!process->pid)
		return 0;
	int status = subprocess_stop(process->pid);

	if (log) {
		receive_more(&process->pipes[STDERR_FILENO], &process->log);
		add_last_lines(log, strbuf_span(&process->log));
	}
	for (int stream = 0; stream < PROCESS_STREAMS; stream++)
		close_pipe(&process->pipes[stream]);
	strbuf_release(&process->request);
	strbuf_release(&process->output);
	strbuf_release(&process->log);
	*process = (struct process){ 0 };
	return status;
}
