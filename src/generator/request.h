/* request.h - what the generator is asked. docs/guides/generators.md specifies the protocol. */
#ifndef KREPLAY_GENERATOR_REQUEST_H
#define KREPLAY_GENERATOR_REQUEST_H

#include "generator/draft.h"

/* The members of a request that come from a kernel. Equal text means an equal question. */
void request_describe_kernel(struct strbuf *out, const struct kernel *kernel);
/* One element of its "launches". */
void request_describe_launch(struct strbuf *out, const struct op *op);

/* The whole line, with its LF. */
void request_write(struct strbuf *out, const struct task *task, size_t id);

#endif
