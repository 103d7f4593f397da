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

#include "cpu/run/row_fields.h"

#ifndef THIS_ISA
#define THIS_ISA ISA_GENERAL
#endif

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
