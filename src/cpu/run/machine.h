/* machine.h - the state of a running grid, its blocks and their warps. */
#ifndef KREPLAY_CPU_RUN_MACHINE_H
#define KREPLAY_CPU_RUN_MACHINE_H

#include "cpu/run/memory.h"
#include "cpu/run/program.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Declares `lane` and runs the statement for each bit of `mask`, lowest first. */
#define EACH_LANE(lane, mask)                                                                      \
	for (uint32_t lane##_left = (mask), lane;                                                  \
	     lane##_left && (lane = (uint32_t)__builtin_ctz(lane##_left), true);                   \
	     lane##_left &= lane##_left - 1)

enum { MOST_WARPS = 32, BARRIERS = 16, SCRATCH_SLOTS = 12, MOST_CLUSTER_BLOCKS = 16 };
enum { WARPGROUP_WARPS = 4, WARPGROUPS = MOST_WARPS / WARPGROUP_WARPS };

/* One launch. Read-only while blocks run. */
struct grid {
	const struct program *program;
	uint32_t blocks[3], threads[3];
	uint32_t cluster[3]; /* blocks */
	bool has_explicit_cluster;
	uint32_t dynamic_shared;
	const uint8_t *params;
	uint64_t step_budget;
	uint64_t workspace;                         /* what cooperative groups synchronise on */
	uint64_t block_memory, block_memory_stride; /* what %perctamemoryoffset points into */
	bool check_hazards;
};

enum strand_state {
	STRAND_READY,   /* to run `segment` */
	STRAND_YIELDED, /* likewise, once the others have had a turn */
	STRAND_WAITING, /* at the end of `segment` */
};

/* Lanes of one warp that are at the same place. */
struct strand {
	uint32_t segment, lanes;
	enum strand_state state;
};

/* Return addresses and saved registers of one lane, out of the kernel's reach. */
struct call_stack {
	uint8_t *bytes;
	uint32_t used, capacity, depth;
};

/* Asynchronous copies that have not landed. */
struct copy_queue {
	struct copy *at;
	uint32_t count, capacity;
	bool is_uneven;            /* some live lanes have committed more often than others */
	uint32_t committed[LANES]; /* groups; only differences matter */
};

/* The warp's slots follow it in memory. */
struct warp {
	uint32_t active;  /* lanes that execute the current instruction */
	uint32_t live;    /* lanes that have not exited */
	uint32_t present; /* lanes that hold a thread */
	uint32_t index;
	uint32_t stamp; /* the time of its last synchronisation; see hazards.h */
	uint32_t strand_count, polls;
	int32_t barrier;    /* the one that the whole warp waits at, or -1 */
	bool has_undefined; /* it holds an undefined value; see undefined.h */
	struct shadow *shadow;
	const struct instruction *stop; /* where the interpreter's loop ends */
	struct block *block;
	struct pattern *patterns[2]; /* the block's, and its own */
	uint8_t *stack;              /* local memory: stack_bytes for each lane */
	struct call_stack *calls;
	struct strand strands[LANES];
	struct copy_queue copies;
	_Alignas(64) uint32_t frame[2][LANES]; /* a 64-bit slot: each lane's current stack frame */
	uint32_t stack_top[LANES];
	uint32_t mark[LANES]; /* the last segment with leaves_mark that each lane ran, plus 1 */
	uint32_t scratch[SCRATCH_SLOTS][LANES];
};

struct barrier {
	uint32_t warps;    /* that have arrived */
	uint32_t passed;   /* those of them that did not wait */
	uint32_t expected; /* warps, or 0 for all that are live */
	uint32_t votes, voters;
};

/* How the words of a pattern lie. A window is the memory that one vector of lanes can load at once.
 */
enum __attribute__((packed)) word_layout {
	LAYOUT_SCATTERED,
	LAYOUT_ROW,
	LAYOUT_ONE_WORD,
	LAYOUT_WINDOWS,          /* the lanes pick from theirs */
	LAYOUT_WHOLE_WINDOWS,    /* they take it as it is */
	LAYOUT_ONE_WORD_WINDOWS, /* they all take its first word */
	LAYOUTS
};

/* Where a warp's lanes point, relative to the first active one. Most instructions show the same
 * pattern every time, so what follows from it is worked out once. */
struct pattern {
	uint32_t lanes;          /* 0 until one has been learnt */
	uint8_t size;            /* bytes of a lane */
	bool is_linear;          /* neighbouring lanes access neighbouring bytes */
	bool is_row;             /* and all lanes do */
	bool is_single;          /* all have one address */
	enum word_layout layout; /* scattered if the lanes have more than a word */
	uint8_t loader;          /* the layout, plus LAYOUTS if it is watched */

	/* What it is bound to. The first lane may lie at `room` places from `least` on. */
	bool is_constant;
	bool is_watched; /* its accesses are checked for hazards */
	uint32_t global_bytes;
	uint8_t *memory;
	uint64_t least, room;
	uint64_t offset;   /* of the first lane in `memory`, without the instruction's own */
	uint64_t *counter; /* of its cost */
	uint8_t cost[32];  /* sectors or bank conflicts plus 1, by the offset modulo 32 */
	uint64_t stride;   /* by which it last moved */
	uint64_t bias;     /* the offset for a first key of 0; see vector/pattern.h */
	uint32_t high, least_key,
		key_range;            /* the addresses' upper word, and the first keys that fit */
	struct shared_region *region; /* if shared */
	uint32_t stretch;             /* otherwise, in memory_stretches */

	int32_t lowest, highest;
	uint32_t logged;           /* the generation of the read log that last referred to it */
	uint32_t logging;          /* the same, if that was under the present binding */
	int32_t window[LANES / 4]; /* where each starts */
	_Alignas(64) int32_t delta[LANES];
	uint32_t key_delta[LANES];
	int32_t in_window[LANES]; /* each lane's word, counted from its window's start */
};

struct shared_region {
	uint32_t start, size;     /* within the block's shared memory */
	uint32_t address;         /* of its first byte, as the kernel sees it */
	uint32_t unwritten;       /* granules */
	uint32_t last_write;      /* a stamp */
	uint32_t logged;          /* as in struct pattern */
	uint32_t logged_unseen;   /* the same, for reads whose bytes were not looked at */
	uint64_t logged_parts;    /* for the others, a bit for each 64th that they reach */
	bool is_updated_in_place; /* writes follow its reads, so logging those is no gain */
};

struct tally {
	uint64_t runs, idle_lanes;
};

/* Room for one block at a time. Belongs to one host thread. */
struct block {
	const struct grid *grid;
	const struct program *program;
	uint64_t steps;        /* warp instructions of the current block */
	uint64_t step_budget;  /* the grid's */
	struct tally *tallies; /* by segment, over all blocks run here */
	struct pattern *patterns;
	uint8_t *shared;
	uint32_t shared_bytes;
	struct shared_region *regions; /* as program->shared */
	struct hazards *hazards;       /* NULL if they are not checked */
	uint64_t counts[CPU_COUNT_KINDS];
	struct pending *pending;
	struct cluster *cluster;
	uint32_t rank; /* in its cluster */
	uint32_t id[3];
	/* The special registers in use that differ between blocks, and then a 0. */
	uint8_t varying[SPECIAL_COUNT - SPECIAL_CTAID_X + 1];
	uint32_t warp_count;
	uint32_t live_warps, ready_warps; /* masks */
	bool has_exits, has_yielded;
	struct warp *warps[MOST_WARPS];
	struct barrier barriers[BARRIERS + WARPGROUPS]; /* the last ones are for wgmma */
	uint32_t *visited; /* scratch for walking the segments: two words each */
	struct escape escape;
};

/* The steps that are compiled once for each instruction set. */
struct vector_unit {
	const char *name;
	step_fn *guarded; /* applies the guard, then as `masked` */
	step_fn *masked;  /* calls `run`, keeping the inactive lanes of its destinations */
	void (*fill)(struct block *block, uint32_t slot, uint32_t value); /* in every warp */
	void (*run_ready_warps)(struct block *block); /* each until it has to wait */
};

static inline uint32_t cluster_size(const struct grid *grid)
{
	return grid->cluster[0] * grid->cluster[1] * grid->cluster[2];
}

static inline uint32_t *slot_at(struct warp *warp, uint32_t slot)
{
	return (uint32_t *)(void *)((char *)warp + slot);
}

static inline uint32_t scratch_slot(unsigned index)
{
	return (uint32_t)(offsetof(struct warp, scratch) + (size_t)index * PLANE_BYTES);
}

static inline unsigned first_lane(uint32_t lanes)
{
	return (unsigned)__builtin_ctz(lanes);
}

static inline unsigned lane_count(uint32_t lanes)
{
	return (unsigned)__builtin_popcount(lanes);
}

/* One lane of an operand, extended to 64 bits as its type says. */
static inline uint64_t operand_get(struct warp *warp, const struct operand *operand, unsigned lane)
{
	const uint32_t *words = slot_at(warp, operand->slot);
	if (operand->type == TYPE_PRED)
		return *words >> lane & 1;
	if (type_bits(operand->type) > 32)
		return words[lane] | (uint64_t)words[LANES + lane] << 32;
	return type_extend(operand->type, words[lane]);
}

static inline void operand_set(struct warp *warp, const struct operand *operand, unsigned lane,
			       uint64_t value)
{
	uint32_t *words = slot_at(warp, operand->slot);
	if (operand->type == TYPE_PRED) {
		*words = (*words & ~(1u << lane)) | (uint32_t)(value & 1) << lane;
		return;
	}
	words[lane] = (uint32_t)type_extend(operand->type, value);
	if (type_bits(operand->type) > 32)
		words[LANES + lane] = (uint32_t)(value >> 32);
}

static inline void operand_fill(struct warp *warp, const struct operand *operand, uint64_t value)
{
	uint32_t *words = slot_at(warp, operand->slot);
	if (operand->type == TYPE_PRED)
		*words = value ? ALL_LANES : 0;
	for (unsigned plane = 0; plane < type_planes(operand->type); plane++)
		for (unsigned lane = 0; lane < LANES; lane++)
			words[plane * LANES + lane] = (uint32_t)(value >> 32 * plane);
}

/* fault.c: ends the launch. The message gains the instruction, kernel, block and thread. */
_Noreturn void fault(struct warp *warp, const struct instruction *ins, unsigned lane,
		     CUresult result, const char *format, ...) PRINTF_LIKE(5);
_Noreturn void fault_abort(struct warp *warp, const struct instruction *ins, unsigned lane,
			   CUresult result, const char *cause);
_Noreturn void fault_out_of_steps(struct warp *warp, const struct segment *segment);
/* "(x,y,z)" of a thread, by its number in the block. */
struct thread_name {
	char text[48];
};
struct thread_name thread_name(const struct grid *grid, unsigned thread);

#endif
