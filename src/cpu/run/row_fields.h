/* row_fields.h - what a row of the instruction table holds. cpu/ops/row.h says how to write one. */
#ifndef KREPLAY_CPU_RUN_ROW_FIELDS_H
#define KREPLAY_CPU_RUN_ROW_FIELDS_H

#include "cpu/run/machine.h"

/* Which build of the vector code a row belongs to. Those rows take precedence over the general
 * ones, so that a common case can have a faster row of its own. */
enum isa { ISA_GENERAL, ISA_PORTABLE, ISA_AVX2, ISA_AVX512 };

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

#endif
