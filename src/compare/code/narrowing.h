/* narrowing.h - changed kernels in which an address lost its 64-bit arithmetic. */
#ifndef KREPLAY_COMPARE_CODE_NARROWING_H
#define KREPLAY_COMPARE_CODE_NARROWING_H

#include "compile/builder.h"
#include "finding/finding.h"

/* Sets a `code` finding's `narrowed`, and says so in its message. It needs PTX on both sides. */
void narrowing_attach(struct finding *finding, const struct builder *builder,
		      const struct kernel *const sides[SIDES], struct arena *arena);

#endif
