/* reply.h - what the generator answers. docs/guides/generators.md specifies the protocol. */
#ifndef KREPLAY_GENERATOR_REPLY_H
#define KREPLAY_GENERATOR_REPLY_H

#include "generator/draft.h"

/* Puts the kernels and launch sizes into the draft, or charges the task with a refusal. A reply
 * that breaks the protocol is an error, and leaves the task as it was. */
bool reply_apply(struct draft *draft, struct task *task, size_t id, struct span line,
		 struct error *error);

#endif
