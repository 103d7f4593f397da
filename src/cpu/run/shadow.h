/* shadow.h - the shadow state behind undefined.h: which bits are undefined, and their origins. */
#ifndef KREPLAY_CPU_RUN_SHADOW_H
#define KREPLAY_CPU_RUN_SHADOW_H

#include "cpu/run/undefined.h"

/* An origin is a place in the block's table, or one of these. A value that nothing wrote gets its
 * place from the first instruction that reads it. */
enum { DEFINED, UNWRITTEN, FIRST_ORIGIN, MOST_ORIGINS = 256 };

enum { LARGEST_SHADOW = 32 }; /* bytes of one lane's access */

struct byte_shadow {
	uint8_t bits, origin;
};

struct shared_shadow {
	struct byte_shadow byte;
	uint32_t site; /* of its store; it is void once another has written there */
};

struct block_shadow {
	struct shared_shadow *shared; /* by byte; NULL until there is one */
	bool has_shared;
	uint32_t origin_count;
	struct value_origin origins[MOST_ORIGINS];
};

/* See undefined_branches.h. */
struct open_branch {
	const struct segment *branch, *join;
	uint8_t origin;
};

struct shadow {
	struct block_shadow *block; /* the first warp owns it */
	bool is_followed;           /* not through recursion, or registers as arguments */
	struct warp *bits;          /* its slots hold the shadows of the warp's */
	struct warp *second_run;    /* where the second values are computed */
	uint8_t *origins; /* by the offset of a plane, in words; DEFINED if its shadow is zero */
	uint32_t count;   /* of planes that are undefined */
	uint32_t storing; /* lanes whose running store holds undefined bytes */
	struct byte_shadow *local; /* as warp->stack */
	uint32_t in_arms;          /* lanes that have an open branch */
	struct open_branch branches[LANES];
};

/* A predicate is one word, and counts as a plane. */
static inline unsigned planes_of(const struct operand *operand)
{
	return operand->role == ROLE_FRAME ? 0 : type_bits(operand->type) > 32 ? 2 : 1;
}

static inline uint8_t shadow_origin(const struct shadow *shadow, const struct operand *operand)
{
	if (operand->role == ROLE_FRAME)
		return DEFINED;
	const uint8_t *origin = &shadow->origins[operand->slot / 4];
	return *origin || type_bits(operand->type) <= 32 ? *origin : origin[LANES];
}

/* After the operand's bits have changed: gives its planes that origin, or none if they are zero. */
void shadow_update_origin(struct warp *warp, const struct operand *operand, uint8_t origin);
void shadow_clear(struct warp *warp, const struct operand *operand, uint32_t lanes);
/* The origin for an instruction that reads what nothing wrote. */
uint8_t shadow_unwritten_origin(struct warp *warp, const struct instruction *ins, const char *what);
/* Adds to the shadow of one byte of a lane's results. */
void shadow_add(struct warp *warp, const struct instruction *ins, unsigned lane, uint32_t byte,
		struct byte_shadow added);
/* Each byte of the second value of one that nothing gave. */
uint8_t shadow_poison(const struct warp *warp, unsigned lane);
void shadow_poison_operand(struct warp *warp, const struct operand *operand, uint32_t lanes,
			   uint8_t origin);
/* Shared memory holds an undefined value, so every warp may come by it. */
void shadow_track_all_warps(struct block *block);
bool shadow_is_load(const struct instruction *ins);

#endif
