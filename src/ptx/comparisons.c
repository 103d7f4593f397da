#include "ptx/comparisons.h"

#include <math.h>

#include "base/match.h"
#include "ptx/opcodes.h"
#include "ptx/syntax.h"

enum { MOST_CONSTANTS = 256 };

/* A literal, or what a register was last given of one. */
struct literal {
	const struct ptx_operand *number;
	enum dtype made_as; /* the float type of a conversion that it went through; or BYTES */
};

struct scan {
	const struct ptx_module *module;
	const struct ptx_function *function;
	const struct ptx_statement *statement;
	struct literal *registers;
};

void constants_add(struct constants *constants, double value, struct arena *arena)
{
	VEC_EACH (known, *constants)
		if (*known == value)
			return;
	if (isfinite(value) && constants->count < MOST_CONSTANTS)
		ARENA_PUSH(arena, *constants, value);
}

static const struct ptx_symbol *symbol_of(const struct scan *scan,
					  const struct ptx_operand *operand, uint32_t *number)
{
	return operand->kind == PTX_NAME && operand->name && !operand->is_address
		       ? ptx_lookup(scan->module, scan->function, scan->statement->scope,
				    operand->name, number)
		       : NULL;
}

static struct literal *register_of(const struct scan *scan, const struct ptx_operand *operand)
{
	uint32_t number;
	const struct ptx_symbol *symbol = symbol_of(scan, operand, &number);

	return symbol && symbol->kind == PTX_REGISTER ? &scan->registers[number] : NULL;
}

static struct literal literal_of(const struct scan *scan, const struct ptx_operand *operand)
{
	if (operand->kind == PTX_LIST && operand->item_count) /* a pair of halves */
		operand = operand->items;
	const struct literal *held = register_of(scan, operand);

	if (held)
		return *held;
	return (struct literal){ operand->kind == PTX_NAME || operand->kind == PTX_LIST ? NULL
											: operand,
				 DTYPE_BYTES };
}

static void add_literal(struct literal literal, const struct mnemonic *mnemonic,
			struct arena *arena, struct comparisons *found)
{
	enum ptx_operand_kind kind = literal.number->kind;
	enum dtype dtype = kind == PTX_FLOAT32   ? DTYPE_F32
			   : kind == PTX_FLOAT64 ? DTYPE_F64
			   : literal.made_as     ? literal.made_as
						 : mnemonic->last;
	uint64_t bits = literal.number->value;

	if (dtype)
		constants_add(&found->floats,
			      dtype_to_double(dtype, bits & low_bits(8 * dtypes[dtype].size)),
			      arena);
	else if (mnemonic->element)
		constants_add(&found->integers,
			      (double)(int64_t)extend(
				      bits, MIN_OF(8 * (unsigned)mnemonic->element, 64), true),
			      arena);
}

static bool jumps_back(const struct scan *scan)
{
	uint32_t number;
	const struct ptx_symbol *label = symbol_of(scan, scan->statement->operands.items, &number);

	return label && label->kind == PTX_LABEL &&
	       label->place <= (uint64_t)(scan->statement - scan->function->statements.items);
}

static bool may_round(const char *mnemonic, struct span name)
{
	if (span_is(name, "cvt"))
		return strstr(mnemonic, ".r");
	return span_is(name, "call") ||
	       ((strstr(mnemonic, ".f") || strstr(mnemonic, ".bf16")) &&
		!word_is_among(name, "ld st mov set setp selp min max abs neg"));
}

static void read_statement(struct scan *scan, struct arena *arena, struct comparisons *found)
{
	const struct ptx_statement *statement = scan->statement;
	struct span name = { statement->mnemonic, strcspn(statement->mnemonic, ".") };
	struct literal *result = register_of(scan, statement->operands.items), made = { 0 };

	found->combines |= word_is_among(name, "atom red redux shfl bar barrier mma wmma wgmma") ||
			   jumps_back(scan);
	found->may_round |= may_round(statement->mnemonic, name);
	found->exponentiates |= span_is(name, "ex2");
	found->makes_integers |= !strncmp(statement->mnemonic, "cvt.rni", strlen("cvt.rni")) ||
				 !strncmp(statement->mnemonic, "cvt.rzi", strlen("cvt.rzi"));
	if (word_is_among(name, "set setp min max")) {
		struct mnemonic mnemonic = mnemonic_read(span_of(statement->mnemonic));

		found->takes_maxima |= span_is(name, "max") && mnemonic.last;
		for (size_t i = 1; i < statement->operands.count; i++) {
			struct literal literal = literal_of(scan, &statement->operands.items[i]);

			if (literal.number)
				add_literal(literal, &mnemonic, arena, found);
		}
	} else if (word_is_among(name, "mov cvt") && statement->operands.count > 1) {
		made = literal_of(scan, &statement->operands.items[1]);
		if (made.number && !made.made_as && span_is(name, "cvt"))
			made.made_as = mnemonic_read(span_of(statement->mnemonic)).last;
	}
	if (result)
		*result = made;
}

void comparisons_read(struct span entry, struct arena *arena, struct comparisons *found)
{
	struct arena scratch = { 0 };
	struct scan scan = { .module = entry.size ? ptx_parse_entry(&scratch, &entry) : NULL };

	scan.function = scan.module ? scan.module->functions.items[0] : NULL;
	if (scan.function && scan.function->is_parsed) {
		scan.registers = ARENA_NEW(&scratch, struct literal, scan.function->register_count);
		VEC_EACH (statement, scan.function->statements) {
			scan.statement = statement;
			if (statement->operands.count)
				read_statement(&scan, arena, found);
		}
	} else {
		found->combines = found->may_round = true;
	}
	arena_release(&scratch);
}
