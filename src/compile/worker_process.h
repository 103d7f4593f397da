/* worker_process.h - one worker process. It dies with kreplay, and sees none of its secrets. */
#ifndef KREPLAY_COMPILE_WORKER_PROCESS_H
#define KREPLAY_COMPILE_WORKER_PROCESS_H

#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "base/strbuf.h"

/* All zeros: not running. */
struct worker_process {
	pid_t pid;
	int socket, log;
};

struct worker_setup {
	const char *role;
	const char *scratch;      /* its TMPDIR */
	int library;              /* a descriptor to hand down, or -1 */
	struct strings variables; /* NAME=value; the user's environment overrides them */
};

bool worker_process_start(struct worker_process *child, const struct worker_setup *setup,
			  struct error *error);

/* Kills and reaps it, if it runs. Unless `how` is NULL, says there how it had ended. Returns
 * whether it was killed, as when the machine is short of memory, rather than crashed or left. */
bool worker_process_stop(struct worker_process *child, struct strbuf *how);

/* Whether it has ended, or spoken, though it was not asked anything. */
bool worker_process_is_lost(const struct worker_process *child);
/* 0 if that cannot be seen. */
uint64_t worker_process_resident_bytes(const struct worker_process *child);

#endif
