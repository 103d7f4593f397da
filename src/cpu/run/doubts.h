/* doubts.h - where the doubts of undefined.h are kept. */
#ifndef KREPLAY_CPU_RUN_DOUBTS_H
#define KREPLAY_CPU_RUN_DOUBTS_H

#include "cpu/run/undefined.h"

/* An origin is a place in the block's table, or one of these. A value that nothing wrote gets its
 * place from the first instruction that reads it. */
enum { DEFINED, UNWRITTEN, FIRST_ORIGIN, MOST_ORIGINS = 256 };

enum { LARGEST_DOUBT = 32 }; /* bytes of one lane's access */

struct byte_doubt {
	uint8_t bits, origin;
};

struct shared_doubt {
	struct byte_doubt byte;
	uint32_t site; /* of its store; it is void once another has written there */
};

struct block_doubts {
	struct shared_doubt *shared; /* by byte; NULL until there is one */
	bool has_shared;
	uint32_t origin_count;
	struct origin_of_doubt origins[MOST_ORIGINS];
};

struct doubts {
	struct block_doubts *block; /* the first warp owns it */
	bool is_followed;           /* not through recursion, or registers as arguments */
	struct warp *bits;          /* its slots hold the doubts of the warp's */
	struct warp *twin;          /* where the second values are computed */
	uint8_t *origins; /* by the offset of a plane, in words; DEFINED if it has no doubt */
	uint32_t count;   /* of planes that have one */
	uint32_t storing; /* lanes whose running store holds one */
	struct byte_doubt *local; /* as warp->stack */
};

/* A predicate is one word, and counts as a plane. */
static inline unsigned planes_of(const struct operand *operand)
{
	return operand->role == ROLE_FRAME ? 0 : type_bits(operand->type) > 32 ? 2 : 1;
}

static inline uint8_t doubts_origin(const struct doubts *doubts, const struct operand *operand)
{
	if (operand->role == ROLE_FRAME)
		return DEFINED;
	const uint8_t *origin = &doubts->origins[operand->slot / 4];
	return *origin || type_bits(operand->type) <= 32 ? *origin : origin[LANES];
}

/* After the operand's bits have changed: gives its planes that origin, or none if they are zero. */
void doubts_settle(struct warp *warp, const struct operand *operand, uint8_t origin);
void doubts_clear(struct warp *warp, const struct operand *operand, uint32_t lanes);
/* The origin for an instruction that reads what nothing wrote. */
uint8_t doubts_unwritten(struct warp *warp, const struct instruction *ins, const char *what);
/* Adds to the doubt of one byte of a lane's results. */
void doubts_add(struct warp *warp, const struct instruction *ins, unsigned lane, uint32_t byte,
		struct byte_doubt doubt);
/* Each byte of the second value of one that nothing gave. */
uint8_t doubts_junk(const struct warp *warp, unsigned lane);
/* Shared memory holds a doubt, so every warp may come by it. */
void doubts_spread(struct block *block);
bool doubts_is_load(const struct instruction *ins);

#endif
