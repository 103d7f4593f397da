/* products.c - a product is known by its inputs: the parameters, indexes and loaded values that its
 * factors depend on. Compilers reorder and fold arithmetic, but seldom change that set. */
#include "ptx/products.h"

#include "base/text.h"
#include "ptx/opcodes.h"
#include "ptx/syntax.h"

/* Bits in a set of inputs. Those from FIRST_PARAM on stand for parameters, or members of them. */
enum { CONSTANT, THREAD, LOADED, GRID, BLOCK_X, BLOCK_Y, BLOCK_Z, FIRST_PARAM, MOST_INPUTS = 64 };
enum { MOST_PRODUCTS = 64, LARGEST_ELEMENT = 16, MOST_SOURCES = 4 };
enum width { NARROW, WIDE, WIDTHS };

#define BIT(number) ((uint64_t)1 << (number))

struct value {
	uint64_t inputs;
	uint64_t products[WIDTHS]; /* that it was computed through; bits index pass.products */
};

/* An integer instruction. */
struct step {
	uint32_t result, sources[MOST_SOURCES]; /* registers from 1; 0 is none */
	uint64_t inputs[MOST_SOURCES];          /* of the operands that are no registers */
	bool multiplies;                        /* its first two sources */
	bool truncates;
	enum width width;
};

/* Both sides number their parameters alike. */
struct numbering {
	struct {
		uint32_t ordinal;
		uint64_t offset;
	} members[MOST_INPUTS];
	unsigned count;
	bool is_pooled; /* the lists differ, so all count as one */
};

struct pass {
	struct arena *arena;
	struct numbering *numbering;
	const struct ptx_module *module;
	const struct ptx_function *function;
	VEC(struct step) steps;
	VEC(uint32_t) addresses;
	struct value *values;
	uint64_t products[MOST_PRODUCTS];
	unsigned product_count;
};

static uint64_t param_input(struct numbering *numbering, uint32_t ordinal, uint64_t offset)
{
	unsigned at = FIRST_PARAM;

	if (numbering->is_pooled)
		return BIT(at);
	while (at < numbering->count && (numbering->members[at].ordinal != ordinal ||
					 numbering->members[at].offset != offset))
		at++;
	if (at == MOST_INPUTS)
		return BIT(LOADED);
	numbering->members[at].ordinal = ordinal;
	numbering->members[at].offset = offset;
	numbering->count = MAX_OF(numbering->count, at + 1);
	return BIT(at);
}

static uint64_t special_input(const char *name)
{
	static const char *const names[] = { [THREAD] = "%tid.",
					     [GRID] = "%nctaid.",
					     [BLOCK_X] = "%ctaid.x",
					     [BLOCK_Y] = "%ctaid.y",
					     [BLOCK_Z] = "%ctaid.z" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (names[i] && text_starts(name, names[i]))
			return BIT(i);
	return text_starts(name, "%ntid.") ? BIT(THREAD) : 0;
}

/* Returns its register, or else sets *inputs. */
static uint32_t read_operand(struct pass *pass, const struct ptx_statement *statement,
			     const struct ptx_operand *operand, uint64_t *inputs)
{
	uint32_t number = 0;

	if (operand->kind != PTX_NAME)
		return 0;
	const struct ptx_symbol *symbol =
		ptx_lookup(pass->module, pass->function, statement->scope, operand->name, &number);

	if (symbol && symbol->kind == PTX_REGISTER)
		return number + 1;
	*inputs = symbol && symbol->is_kernel_param
			  ? param_input(pass->numbering, symbol->ordinal, operand->value)
			  : special_input(operand->name);
	return 0;
}

/* To scale by the size of an element says nothing of how wide the index is. */
static void read_product(const struct ptx_statement *statement, struct step *step)
{
	bool shifts = text_starts(statement->mnemonic, "shl.");

	step->multiplies = true;
	step->width = strstr(statement->mnemonic, ".wide.") || text_ends(statement->mnemonic, "64")
			      ? WIDE
			      : NARROW;
	for (int i = 0; i < 2; i++) {
		const struct ptx_operand *factor = &statement->operands.items[1 + i];
		uint64_t size = shifts && i ? BIT(factor->value % 64)
					    : MIN_OF(factor->value, -factor->value);

		if (factor->kind != PTX_INTEGER)
			continue;
		step->inputs[i] = BIT(CONSTANT);
		if (step->width == WIDE && size <= LARGEST_ELEMENT)
			step->multiplies = false;
	}
}

static void add_load(struct pass *pass, const struct ptx_statement *statement, uint64_t inputs)
{
	const struct ptx_operand *to = &statement->operands.items[0];
	uint64_t unused;

	for (uint32_t i = 0; i < (to->kind == PTX_LIST ? to->item_count : 1); i++)
		ARENA_PUSH(pass->arena, pass->steps,
			   (struct step){
				   .result = read_operand(pass, statement,
							  to->kind == PTX_LIST ? &to->items[i] : to,
							  &unused),
				   .inputs = { inputs } });
}

/* Returns whether it has any. */
static bool read_addresses(struct pass *pass, const struct ptx_statement *statement,
			   struct mnemonic mnemonic)
{
	size_t count = 0;

	for (size_t i = 0; i < statement->operands.count; i++) {
		if (!statement->operands.items[i].is_address)
			continue;
		uint64_t inputs = BIT(LOADED);
		uint32_t base =
			read_operand(pass, statement, &statement->operands.items[i], &inputs);

		if (base && count < 2 && !mnemonic.off_buffers[count])
			ARENA_PUSH(pass->arena, pass->addresses, base);
		if (i && !statement->operands.items[0].is_address)
			add_load(pass, statement, inputs);
		count++;
	}
	return count;
}

static void read_statement(struct pass *pass, const struct ptx_statement *statement)
{
	const char *name = statement->mnemonic;
	struct mnemonic mnemonic = mnemonic_read(span_of(name));
	struct step step = { .truncates = text_starts(name, "cvt.") && text_ends(name, "64") &&
					  strstr(name, "32.") };
	uint64_t unused;

	if (read_addresses(pass, statement, mnemonic) || statement->operands.count < 2 ||
	    mnemonic.opcode->flags & OPCODE_COMPARES || mnemonic.last != DTYPE_BYTES)
		return;
	step.result = read_operand(pass, statement, &statement->operands.items[0], &unused);
	for (size_t i = 1; i < MIN_OF(statement->operands.count, MOST_SOURCES + 1); i++)
		step.sources[i - 1] = read_operand(pass, statement, &statement->operands.items[i],
						   &step.inputs[i - 1]);
	if (statement->operands.count > 2 && !strstr(name, ".hi.") &&
	    (text_starts(name, "mul.") || text_starts(name, "mad.") || text_starts(name, "shl.")))
		read_product(statement, &step);
	ARENA_PUSH(pass->arena, pass->steps, step);
}

static uint64_t product_bit(struct pass *pass, uint64_t inputs)
{
	unsigned at = 0;

	while (at < pass->product_count && pass->products[at] != inputs)
		at++;
	if (at == MOST_PRODUCTS)
		return 0;
	pass->products[at] = inputs;
	pass->product_count = MAX_OF(pass->product_count, at + 1);
	return BIT(at);
}

static struct value evaluate(struct pass *pass, const struct step *step, bool with_products)
{
	struct value value = pass->values[step->result];
	uint64_t factors = 0;

	for (int i = 0; i < MOST_SOURCES; i++) {
		const struct value *source = &pass->values[step->sources[i]];

		factors |= i < 2 ? source->inputs | step->inputs[i] : 0;
		value.inputs |= source->inputs | (step->inputs[i] & ~BIT(CONSTANT));
		value.products[NARROW] |= source->products[NARROW];
		value.products[step->truncates ? NARROW : WIDE] |= source->products[WIDE];
	}
	if (with_products && step->multiplies)
		value.products[step->width] |= product_bit(pass, factors);
	return value;
}

/* Inputs settle first, so that each product is listed once. */
static void propagate(struct pass *pass, bool with_products)
{
	for (bool changed = true; changed;) {
		changed = false;
		VEC_EACH (step, pass->steps) {
			if (!step->result)
				continue;
			struct value value = evaluate(pass, step, with_products);

			changed |= memcmp(&value, &pass->values[step->result], sizeof value) != 0;
			pass->values[step->result] = value;
		}
	}
}

static void analyse(struct pass *pass)
{
	pass->values = ARENA_NEW(pass->arena, struct value, pass->function->register_count + 1);
	VEC_EACH (statement, pass->function->statements)
		read_statement(pass, statement);
	propagate(pass, false);
	propagate(pass, true);
}

/* The products in the addresses that depend on an input. */
static uint64_t products_with(const struct pass *pass, unsigned input, enum width width)
{
	uint64_t products = 0;

	VEC_EACH (address, pass->addresses)
		if (pass->values[*address].inputs & BIT(input))
			products |= pass->values[*address].products[width];
	return products;
}

/* Whether one of the products has all those inputs. */
static bool includes(const struct pass *pass, uint64_t products, uint64_t inputs)
{
	for (unsigned i = 0; i < pass->product_count; i++)
		if (products & BIT(i) && !(inputs & ~pass->products[i]))
			return true;
	return false;
}

static bool is_narrowed(const struct pass sides[2], unsigned pointer)
{
	uint64_t wide = products_with(&sides[0], pointer, WIDE),
		 before = products_with(&sides[0], pointer, NARROW),
		 after = products_with(&sides[1], pointer, NARROW);

	for (unsigned i = 0; i < sides[0].product_count; i++) {
		uint64_t inputs = sides[0].products[i];
		bool may_be_large =
			inputs & ~(BIT(CONSTANT) | BIT(THREAD)) && __builtin_popcountll(inputs) > 1;

		if (wide & BIT(i) && may_be_large && !includes(&sides[0], before, inputs) &&
		    includes(&sides[1], after, inputs))
			return true;
	}
	return false;
}

static struct narrowing compare(const struct pass sides[2], const struct numbering *numbering)
{
	for (unsigned input = FIRST_PARAM; input < MAX_OF(numbering->count, FIRST_PARAM + 1);
	     input++)
		if ((numbering->is_pooled || !includes(&sides[1], UINT64_MAX, BIT(input))) &&
		    is_narrowed(sides, input))
			return (struct narrowing){
				true,
				numbering->is_pooled ? 0 : numbering->members[input].ordinal + 1
			};
	return (struct narrowing){ 0 };
}

struct narrowing products_find_narrowing(const struct span entries[2])
{
	struct arena arena = { 0 };
	struct numbering numbering = { 0 };
	struct pass sides[2];
	struct narrowing narrowing = { 0 };

	for (int i = 0; i < 2; i++) {
		struct span rest = entries[i];
		const struct ptx_module *module = rest.size ? ptx_parse_entry(&arena, &rest) : NULL;

		sides[i] = (struct pass){ .arena = &arena,
					  .numbering = &numbering,
					  .module = module,
					  .function = module ? module->functions.items[0] : NULL };
	}
	if (sides[0].function && sides[1].function) {
		numbering.is_pooled =
			sides[0].function->params.count != sides[1].function->params.count;
		analyse(&sides[0]);
		analyse(&sides[1]);
		narrowing = compare(sides, &numbering);
	}
	arena_release(&arena);
	return narrowing;
}
