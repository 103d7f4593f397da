/* external.h - memory that external work uses: the launches of PyTorch and NVIDIA's libraries, and
 * the operators that the PyTorch plug-in computes on the host. Calls need the journal's lock.
 *
 * Such work is not replayed. What it reads is a result of the schedule, and what it leaves behind
 * is an input, which is recorded only when one of the project's launches is about to use it.
 */
#ifndef KREPLAY_RECORDER_HOOK_EXTERNAL_H
#define KREPLAY_RECORDER_HOOK_EXTERNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "cuda/cuda_types.h"

struct memory;

/* Times count external writes, library launches and changes of schedule. */
struct external_state {
	uint64_t written_at;  /* by external work; 0 if it is not known to have been */
	uint64_t known_at[2]; /* to the schedule, and to a search within it */
	bool unread;          /* the project's work has used it since external work read it */
};

/* External work is about to read the memory, and may write it. */
void external_write(struct memory *memory);
/* It may write any memory, since pointers can reach it through tables and descriptors. */
void external_library_launch(void);
/* Notes a copy or fill; NULL stands for the host. Returns true if it is a part of external work,
 * because it moves what that left behind, or overwrites only some of it. */
bool external_transfer(struct memory *to, struct memory *from, uint64_t size);

/* Before the project's work on a stream: waits for the libraries'. Gives up the lock meanwhile. */
void external_wait(CUstream stream);
/* Then, for each allocation that it uses: records what external work has left there. */
void external_record_input(struct memory *memory, CUstream stream);

#endif
