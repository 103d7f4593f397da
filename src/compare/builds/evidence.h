/* evidence.h - what a finding about a built kernel shows. */
#ifndef KREPLAY_COMPARE_BUILDS_EVIDENCE_H
#define KREPLAY_COMPARE_BUILDS_EVIDENCE_H

#include "compare/builds/pairing.h"
#include "finding/outcome.h"

struct changed_kernel {
	size_t finding;              /* its index */
	const struct instance *head; /* the cubin that its message is about */
};

struct changed_kernels {
	struct changed_kernel *items;
	size_t count, capacity;
};

/* Words the message, and fills in the architectures and resources. `differing` are head's, and have
 * partners. Returns the one of them that fared worst. */
const struct instance *evidence_of_change(struct finding *finding,
					  const struct instances *differing,
					  const struct instances lone[SIDES], struct arena *arena);
void evidence_of_absence(struct finding *finding, const struct instances *lone,
			 struct arena *arena);

/* Adds source lines and SASS, which take the cubins again and so go to only some of the findings.
 * No verdict depends on them. */
void evidence_add_listings(struct outcome *outcome, struct changed_kernels *changed,
			   bool html_details);

#endif
