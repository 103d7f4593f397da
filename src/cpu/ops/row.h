/* row.h - the instruction table. Each row is defined beside the code that gives it its meaning,
 * and the linker gathers them.
 *
 * A row's `syntax` is the opcode and then groups of modifiers, without dots:
 *
 *   "add RND? ftz? f32|f64"     `|` separates choices, `?` makes a group optional, and words
 *                               in capitals stand for the choices listed in table.c; `#` is any
 * number
 *
 * Modifiers may come in any order, except types, state spaces and layouts among themselves. A
 * modifier that no group takes makes the row not match, so none is ever ignored.
 *
 * Its `signature` has one entry for each operand: a role, a type, and `?` if it may be left out
 * (it then reads as zero, or is written to nowhere).
 *
 *   roles  d written     s read     m an address     q written, after `|`     l a label
 *          D, S a list in braces, written or read    k, K the carry flag, written or read
 *          U a list that is read, and written as the last operands
 *          a an address with its offset added, in s(hared) or g(eneric or global) memory
 *          t the same for [tensor map, {coordinates}]
 *   types  0 to 3 the instruction's types     x twice as wide as type 0     h type 0 split evenly
 *          p pred   w u32   i s32   l u64   f f32   * that of the register
 */
#ifndef KREPLAY_CPU_OPS_ROW_H
#define KREPLAY_CPU_OPS_ROW_H

#include "cpu/run/machine.h"

/* Which build of the vector code a row belongs to. Those rows take precedence over the general
 * ones, so that a common case can have a faster row of its own. */
enum isa { ISA_GENERAL, ISA_PORTABLE, ISA_AVX2, ISA_AVX512 };

#ifndef THIS_ISA
#define THIS_ISA ISA_GENERAL
#endif

enum row_flags {
	ROW_PURE = 1,     /* each lane's result depends on that lane's operands alone */
	ROW_ACCESSES = 2, /* memory, by the size of its first type and its vector unless prepared */
	ROW_STORES = 4,
	ROW_ATOMIC = 8,
	ROW_POLLS = 16,             /* a loop around it may be waiting for another thread */
	ROW_PATTERNED = 32,         /* it has a faster way, see vector/pattern.h */
	ROW_SELECTS = 64,           /* it may throw away its first or its second source */
	ROW_COPIES = 128,           /* one word, unchanged */
	ROW_REPEATS = 256,          /* in the lanes where its result, a predicate, holds */
	ROW_OWN_PATTERNS = 1 << 12, /* one for each address, which no other access shares */
};

/* One lane's view of an instruction. Sources are extended to 64 bits as their types say. */
struct lane {
	const struct instruction *ins;
	enum type type; /* the instruction's first */
	uint64_t a, b, c, e;
	uint64_t second; /* the second result, if there is one */
};

struct row {
	const char *syntax, *signature;
	enum cpu_count counted_as;
	unsigned flags;
	enum segment_end ends; /* END_JUMP for a row that does not end its segment */
	step_fn *run;
	uint64_t (*meaning)(struct lane *x); /* for rows that run lane by lane */
	/* Called when the operands have their slots. It may refine the instruction, and returns
	 * NULL or what is wrong with it. */
	const char *(*prepare)(struct instruction *ins);
	enum isa isa;
	int line; /* of two matching rows in one file, the earlier wins */
};

#define ROW(name, class, ...)                                                                      \
	static const struct row row_##name = { .counted_as = CPU_COUNT_##class,                    \
					       .isa = THIS_ISA,                                    \
					       .line = __LINE__,                                   \
					       .syntax = __VA_ARGS__ };                            \
	static const struct row *const entry_##name __attribute__((used, section("cpu_rows"))) =   \
		&row_##name

/* A row and, in the braces that follow, what it computes for one lane `x`. */
#define SCALAR(name, class, syntax, signature)                                                     \
	static uint64_t name(struct lane *x);                                                      \
	ROW(name, class, syntax, signature, .flags = ROW_PURE, .run = run_lane_by_lane,            \
	    .meaning = name);                                                                      \
	static uint64_t name(struct lane *x)

/* A row and, in the braces that follow, what it does for a whole warp. */
#define WARPWIDE(name, class, ...)                                                                 \
	static step_fn name;                                                                       \
	ROW(name, class, __VA_ARGS__, .run = name);                                                \
	static void name(struct warp *warp, const struct instruction *ins)

step_fn run_lane_by_lane;

static inline bool uses_pattern(const struct form *form)
{
	return form->row->flags & (ROW_PATTERNED | ROW_OWN_PATTERNS) && !form->is_strong &&
	       form->space != SPACE_LOCAL && form->space != SPACE_PARAM &&
	       form->vector * type_bits(form->type[0]) <= 128;
}

/* Every row, of every instruction set. */
const struct row *const *table_rows(size_t *count);

/* Fills *form, with a NULL row if none matches; `why` then names what is unknown. */
void table_match(const char *mnemonic, enum isa isa, struct form *form, char *why, size_t why_size);

/* The best that this processor can run. */
enum isa isa_best(void);
const struct vector_unit *isa_unit(enum isa isa);
/* A function that the driver provides to kernels, or NULL. */
builtin_fn *builtin_named(const char *name);
/* Whether other blocks cannot notice a call of it. */
bool builtin_is_private(const char *name);

#endif
