/* process.h - one generator process, with a pipe for each of its standard streams.
 *
 * It leads a process group that dies with kreplay, and it inherits no token. No call blocks but
 * process_stop().
 */
#ifndef KREPLAY_GENERATOR_PROCESS_H
#define KREPLAY_GENERATOR_PROCESS_H

#include <poll.h>
#include <sys/types.h>

#include "base/strbuf.h"

enum { PROCESS_STREAMS = 3 };

/* All zeros: not running. */
struct process {
	pid_t pid;
	int pipes[PROCESS_STREAMS]; /* by the child's descriptor; -1 once closed */
	struct strbuf request;
	size_t sent;          /* bytes of the request */
	struct strbuf output; /* read from its stdout, and not yet taken */
	size_t scanned;       /* bytes of the output that are known to hold no LF */
	struct strbuf log;    /* the end of what else it has printed since the request */
};

/* Runs `command` with /bin/sh. */
bool process_start(struct process *process, const char *command, struct error *error);

/* Starts to send the line, which it takes over. */
void process_ask(struct process *process, struct strbuf *line);
/* Whether it has read any of that line. */
bool process_has_read(const struct process *process);

void process_watch(const struct process *process, struct pollfd watched[PROCESS_STREAMS]);
/* Moves what the pipes allow. */
void process_pump(struct process *process);
/* Takes the next whole line that starts a JSON object; other lines go to the log. */
bool process_take_reply(struct process *process, struct strbuf *line);

bool process_has_exited(const struct process *process);
/* Closes its stdin, which tells it to exit. */
void process_dismiss(struct process *process);
/* Kills its group and returns its wait status. Unless `log` is NULL, its last lines go there. */
int process_stop(struct process *process, struct strbuf *log);

#endif
