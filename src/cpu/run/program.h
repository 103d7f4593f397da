/* program.h - a kernel and the functions that it calls, decoded for execution.
 *
 * A register is a slot: a byte offset from the start of its warp. A slot holds one 32-bit word
 * for each of the 32 lanes. A 64-bit value takes two, the low words and then the high ones. A
 * predicate is one word with a bit for each lane. The bits above a narrower value are
 * unspecified. Constants and special registers have slots too, so every operand reads alike.
 */
#ifndef KREPLAY_CPU_RUN_PROGRAM_H
#define KREPLAY_CPU_RUN_PROGRAM_H

#include "cpu/run/form.h"
#include "ptx/syntax.h"

enum { LANES = 32, PLANE_BYTES = 4 * LANES, QUICK_OPERANDS = 6 };
#define ALL_LANES UINT32_MAX

struct warp;
struct instruction;

/* Executes an instruction for warp->active. It may leave anything in the other lanes of its
 * destinations, and must allow a destination to be one of its sources. */
typedef void step_fn(struct warp *warp, const struct instruction *ins);

enum __attribute__((packed)) role {
	ROLE_READ,
	ROLE_WRITE,
	ROLE_FRAME, /* a call's parameter in the stack frame: `slot` is its offset there */
};

struct operand {
	uint32_t slot; /* a value's number until slots are assigned */
	uint32_t size; /* bytes, for ROLE_FRAME */
	enum type type;
	enum role role;
	bool is_uniform;    /* the same for every thread of the launch */
	uint32_t otherwise; /* see `fills` */
};

/* What is known of an access's address register. */
enum __attribute__((packed)) addressing {
	ADDRESS_NEW,
	ADDRESS_AS_BEFORE, /* as in an earlier access of the segment, whose pattern it shares */
	ADDRESS_FIXED,     /* the same in every block */
};

/* Adds (uint32_t)(register + offset) * scale to an access's first address, whose own register is
 * then uniform. */
struct address_index {
	uint32_t slot; /* 0 if there is none */
	uint32_t offset, scale;
};

struct instruction {
	/* What to call when the warp's live lanes are all active, and when they are not. These
	 * wrap `run` where a guard must be applied or inactive lanes must be kept. */
	step_fn *step[2];
	uint32_t op[QUICK_OPERANDS]; /* the first operands' slots */
	uint32_t pattern;            /* where its access pattern lies among the others, in bytes */
	bool has_warp_pattern;       /* and not one that the block's warps share */
	bool is_modified;            /* by .ftz, .sat or a rounding other than to nearest */
	uint8_t size;                /* bytes that one lane accesses */
	uint8_t piece;               /* of those, the bytes that go to one slot */
	int64_t offset[2];           /* added to the first and second address */
	/* Most steps read no further than this, which is one line of the processor's cache. */
	struct address_index index;
	uint8_t unused_pieces; /* a bit for each piece that nothing reads */
	uint8_t unused_tail; /* a load's last bytes that have no effect, so may be out of bounds */
	enum addressing addressing;
	bool fills; /* where the guard is false, each destination gets the slot `otherwise` */
	bool guard_negated;
	uint32_t guard; /* a predicate's slot; 0 if there is none */
	step_fn *run;
	struct form form;
	struct operand *operands; /* in the order of the row's signature, lists flattened */
	uint16_t operand_count;
	uint8_t group[8]; /* how many operands were written for each entry of the signature */
	const struct ptx_statement *source;
	uint8_t padding[24]; /* to whole lines of the cache */
};

/* How a segment ends. The kinds from END_CALL on have a `control` instruction. */
enum segment_end {
	END_JUMP,   /* to `next` */
	END_BRANCH, /* lanes whose `condition` holds to `taken`, the rest to `next` */
	END_EXIT,   /* the thread ends */
	END_RETURN,
	END_CALL,
	END_SWITCH,  /* to targets[control's operand] */
	END_BARRIER, /* waits for other warps; a `control` that runs does so for its warpgroup */
	END_MEET,    /* waits for the lanes of a mask, then runs `control` for them all */
};

enum { CLASSES = CPU_COUNT_OTHER - CPU_COUNT_INTEGER + 1 };

/* Instructions that a set of lanes runs straight through. Segments are numbered so that running
 * the lowest-numbered first brings diverged lanes together again as early as possible. */
struct segment {
	const struct instruction *first, *last; /* `last` is one past the end */
	enum segment_end end;
	uint32_t next, taken, condition;
	uint32_t number;
	const struct segment *successors[2]; /* `next` and `taken` */
	uint32_t weight;  /* PTX instructions that it stands for, hoisted ones included */
	bool polls;       /* it may be waiting for another thread's store */
	bool leaves_mark; /* it stores or synchronises, in a kernel that has barriers */
	const struct instruction *control;
	uint32_t *targets; /* every segment of its function that may follow it */
	uint32_t target_count;
	uint32_t by_class[CLASSES];
};

typedef VEC(struct operand) operand_array;
typedef uint64_t builtin_fn(struct warp *warp, const struct instruction *call, unsigned lane,
			    const uint64_t *arguments);

struct function {
	const struct ptx_function *source;
	builtin_fn *builtin; /* instead of a body */
	uint32_t entry;      /* a segment */
	uint32_t frame_bytes;
	operand_array params, results;
	operand_array registers; /* every slot that it writes, to be saved around recursion */
	operand_array undefined; /* those that it may read first: zeroed, to be repeatable */
};

/* Each row: identifier, name. The ones before CTAID_X are the same in every block. */
/* clang-format off */
#define SPECIAL_REGISTERS(ROW) \
	ROW(TID_X, "%tid.x") ROW(TID_Y, "%tid.y") ROW(TID_Z, "%tid.z") ROW(NTID_X, "%ntid.x") \
	ROW(NTID_Y, "%ntid.y") ROW(NTID_Z, "%ntid.z") ROW(NCTAID_X, "%nctaid.x") \
	ROW(NCTAID_Y, "%nctaid.y") ROW(NCTAID_Z, "%nctaid.z") ROW(LANEID, "%laneid") \
	ROW(WARPID, "%warpid") ROW(NWARPID, "%nwarpid") ROW(SMID, "%smid") ROW(NSMID, "%nsmid") \
	ROW(GRIDID, "%gridid") ROW(LANEMASK_EQ, "%lanemask_eq") ROW(LANEMASK_LT, "%lanemask_lt") \
	ROW(LANEMASK_LE, "%lanemask_le") ROW(LANEMASK_GT, "%lanemask_gt") \
	ROW(LANEMASK_GE, "%lanemask_ge") ROW(DYNAMIC_SMEM, "%dynamic_smem_size") \
	ROW(TOTAL_SMEM, "%total_smem_size") ROW(WORKSPACE_HIGH, "%envreg1") \
	ROW(WORKSPACE_LOW, "%envreg2") AXES(ROW, NCLUSTERID, "%nclusterid") \
	AXES(ROW, CLUSTER_NCTAID, "%cluster_nctaid") ROW(CLUSTER_NCTARANK, "%cluster_nctarank") \
	AXES(ROW, CTAID, "%ctaid") AXES(ROW, CLUSTERID, "%clusterid") \
	AXES(ROW, CLUSTER_CTAID, "%cluster_ctaid") ROW(CLUSTER_CTARANK, "%cluster_ctarank")
#define AXES(ROW, id, name) ROW(id##_X, name ".x") ROW(id##_Y, name ".y") ROW(id##_Z, name ".z")
/* clang-format on */

#define SPECIAL_ENUM(id, name) SPECIAL_##id,
enum special { SPECIAL_REGISTERS(SPECIAL_ENUM) SPECIAL_COUNT };

struct constant {
	struct operand operand;
	uint64_t bits;
};

/* Each shared variable has a megabyte of addresses to itself, so an overrun is always seen. */
enum { SHARED_SPACING_BITS = 20, SHARED_PLACE = 1 << (SHARED_SPACING_BITS - 1) };
/* wgmma keeps only this many low bits of an address, so the variables differ in those too. */
enum { SHARED_SHORT_BITS = 18 };

struct shared_variable {
	const struct ptx_symbol *symbol; /* the first .extern one stands for all dynamic memory */
	uint32_t address, size;
	bool is_preset; /* it counts as written when a block starts */
};

struct program {
	const struct ptx_function *kernel;
	const struct vector_unit *unit;
	struct function **functions; /* by index in the module; NULL where unreachable */
	uint32_t function_count;
	VEC(struct segment) segments;
	VEC(struct cpu_basic_block) coverage; /* one for each segment */
	VEC(struct instruction) prologue; /* gives the same values in every block, so runs once */
	VEC(struct constant) constants;
	uint32_t special[SPECIAL_COUNT]; /* slots; 0 where unused */
	VEC(struct shared_variable) shared;
	uint32_t static_shared;
	uint32_t granule; /* bytes in the smallest access that may reach shared memory, at most 4 */
	uint32_t warp_bytes, stack_bytes;
	uint32_t pattern_count, warp_pattern_count;
	bool recursive, has_stack, has_barriers;
	uint64_t stored_to;  /* the parameters that it may store through */
	bool polls_volatile; /* some loop waits for a volatile store to shared memory */
	bool ordered; /* blocks may see each other's work, so they run in order on one core */
};

/* A pointer that was loaded from memory, or whose origin is otherwise unknown. */
#define STORED_TO_ANY (UINT64_C(1) << 63)

/* For the parameter at an offset. Several may share a bit. */
static inline uint64_t stored_to_bit(uint64_t offset)
{
	return UINT64_C(1) << offset / 8 % 63;
}

static inline const struct function *program_entry(const struct program *program)
{
	return program->functions[program->kernel->index];
}

/* Which operand is an access's first address. */
static inline unsigned address_operand(const struct instruction *ins)
{
	unsigned index = 0;
	while (ins->operands[index].role == ROLE_WRITE)
		index++;
	return index;
}

/* Slots that a value of the type takes; 0 for a predicate. */
static inline unsigned type_planes(enum type type)
{
	return type == TYPE_PRED ? 0 : type_bits(type) > 32 ? 2 : 1;
}

#endif
