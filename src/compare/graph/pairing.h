/* pairing.h - which op and buffer of one schedule stands for which of the other. */
#ifndef KREPLAY_COMPARE_GRAPH_PAIRING_H
#define KREPLAY_COMPARE_GRAPH_PAIRING_H

#include "capture/capture.h"

#define UNPAIRED SIZE_MAX

/* What became of the cases of a recorded test, as its results show. */
struct case_changes {
	bool reordered;        /* the host reads results in another order */
	bool unpaired;         /* some result is compared with none */
	bool may_hide;         /* and both sides have such, as well as kernels of their own */
	bool nothing_to_judge; /* no result is compared, and none needs to be */
};

struct pairing {
	struct case_changes cases;
	const struct schedule *sides[SIDES];
	size_t *ops[SIDES],
		*buffers[SIDES]; /* the partner's index on the other side, or UNPAIRED */
};

/* Pairs nothing but buffers of the same name. */
struct pairing pairing_start(const struct schedule *base, const struct schedule *head,
			     struct arena *arena);
/* Pairs two ops, and those of their buffers that are still free. */
void pairing_link(struct pairing *pairing, size_t base_op, size_t head_op);
/* Pairs the buffers that are left with others of their size and dtype. */
void pairing_finish(struct pairing *pairing);

/* The other op's pointer in the same place as op->refs[index]; NULL if it has none. */
const struct reference *reference_partner(const struct op *op, size_t index,
					  const struct op *other);

/* How two ops' pointers sit with the buffers that are paired so far. */
struct agreement {
	size_t agreeing, conflicting;
};
struct agreement pairing_agreement(const struct pairing *pairing, size_t base_op, size_t head_op);

/* False if a case came or went, even where its launches resemble those of another. */
bool pairing_is_one_to_one(const struct pairing *pairing);
/* Whether paired ops point into paired buffers everywhere. */
bool pairing_is_wired_alike(const struct pairing *pairing);

#endif
