/* form.h - what an instruction's opcode and modifiers say. */
#ifndef KREPLAY_CPU_RUN_FORM_H
#define KREPLAY_CPU_RUN_FORM_H

#include "ptx/types.h"

/* Modifiers that change what an instruction does here. Rows also accept cache hints and scopes,
 * which cannot change a result on a device whose memory is sequentially consistent. */
/* clang-format off */
#define MODIFIERS(ROW) \
	ROW(ftz) ROW(sat) ROW(satfinite) ROW(relu) ROW(NaN) ROW(xorsign) ROW(approx) ROW(hi) \
	ROW(lo) ROW(wide) ROW(cc) ROW(shiftamt) ROW(clamp) ROW(l) ROW(up) ROW(down) ROW(bfly) \
	ROW(all) ROW(any) ROW(and) ROW(or) ROW(xor) ROW(popc) ROW(add) ROW(min) ROW(max) \
	ROW(inc) ROW(dec) ROW(exch) ROW(cas) ROW(f4e) ROW(b4e) ROW(rc8) ROW(ecl) ROW(ecr) \
	ROW(rc16) ROW(finite) ROW(infinite) ROW(number) ROW(notanumber) ROW(normal) ROW(to) \
	ROW(trans) ROW(aligned) ROW(volatile) ROW(relaxed) ROW(acquire) ROW(release) \
	ROW(acq_rel) ROW(arrive) ROW(arrive_drop) ROW(red) ROW(parity) ROW(noinc) ROW(a) ROW(b) \
	ROW(x2) ROW(x4) ROW(cg) ROW(cv) ROW(wt)
/* clang-format on */

#define MODIFIER_ENUM(name) MOD_##name,
enum modifier { MODIFIERS(MODIFIER_ENUM) MODIFIER_COUNT };
_Static_assert(MODIFIER_COUNT <= 64, "modifiers are bits of one word");

#define MOD(name) (UINT64_C(1) << MOD_##name)
#define HAS(ins, name) (((ins)->form.modifiers >> MOD_##name) & 1)
/* Accesses that other threads may be racing with on purpose. */
#define MODS_STRONG (MOD(volatile) | MOD(relaxed) | MOD(acquire) | MOD(release) | MOD(acq_rel))

enum __attribute__((packed)) rounding {
	ROUND_NEAREST,
	ROUND_ZERO,
	ROUND_DOWN,
	ROUND_UP,
	ROUND_AWAY
};

/* A comparison is the set of outcomes for which it holds. */
enum relation { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

struct form {
	const struct row *row;
	uint64_t modifiers;
	enum type type[4]; /* in the order written */
	enum space space;  /* the first one written */
	enum rounding rounding;
	bool to_integral;     /* .rni, .rzi, .rmi or .rpi */
	bool is_unfenced;     /* a volatile store of data that only a counter announces */
	bool is_strong;       /* atomic, or with one of MODS_STRONG */
	bool is_result_used;  /* strong, and its result has an effect */
	bool is_within_block; /* its scope is .cta */
	bool is_reduced;      /* it stores the result of a butterfly of shuffles */
	uint8_t relation;
	uint8_t vector;       /* elements; a .b128 counts as two of .b64 */
	uint8_t column_major; /* bit i: the i-th layout written is .col */
	uint16_t m, n, k;     /* a matrix shape */
};

#endif
