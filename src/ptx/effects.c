/* effects.c - follows parameters through registers to the addresses of loads and stores.
 *
 * Each name (register, parameter or variable) carries the set of parameters that its value may
 * derive from, whatever the order of instructions. A pointer that is itself stored, or passed to
 * a function, is out of sight from then on and counts as read and written.
 */
#include "ptx/effects.h"

#include "base/map.h"
#include "base/tokens.h"

/* Parameters past the 63rd share bits, which only widens what they may do. */
enum { PARAM_BITS = 63 };
#define FROM_VARIABLE ((uint64_t)1 << PARAM_BITS)
#define ALL_PARAMS (FROM_VARIABLE - 1)

enum role { ROLE_RESULT, ROLE_VALUE, ROLE_ADDRESS, ROLE_COUNT };

struct operand {
	enum role role;
	uint64_t *origins;
};

struct instruction {
	struct span opcode;
	size_t first, count; /* operands */
};

struct body {
	struct arena arena;
	struct map names;
	VEC(struct operand) operands;
	VEC(struct instruction) instructions;
	uint64_t pointers; /* the parameters that are wide enough to hold one */
};

static uint64_t *origins_of(struct body *body, struct span name)
{
	void **slot = map_slot(&body->names, name);

	if (!*slot) {
		*slot = ARENA_NEW(&body->arena, uint64_t, 1);
		/* Compilers start registers with '%'. Any other name may be a variable's address.
		 */
		*(uint64_t *)*slot = name.data[0] == '%' ? 0 : FROM_VARIABLE;
	}
	return *slot;
}

static bool is_name(struct span token)
{
	char first = token.data[0];

	return first == '%' || (token_is_word_char(first) && (first < '0' || first > '9'));
}

static void read_operands(struct body *body, struct span opcode, struct span *rest)
{
	struct instruction instruction = { opcode, body->operands.count, 0 };
	bool first = true, bracketed = false;
	int depth = 0;

	for (struct span token; (token = token_take_ptx(rest)).size && !span_is(token, ";");) {
		char mark = token.data[0];

		depth += (mark == '{' || mark == '(') - (mark == '}' || mark == ')');
		bracketed = mark == '[' || (bracketed && mark != ']');
		first &= mark != ',' || depth > 0 || bracketed;
		if (!is_name(token))
			continue;
		/* "v.x" is a part of the vector register v. */
		const char *dot = memchr(token.data, '.', token.size);
		struct span name = { token.data, dot ? (size_t)(dot - token.data) : token.size };

		VEC_PUSH(body->operands, (struct operand){ bracketed ? ROLE_ADDRESS
							   : first   ? ROLE_RESULT
								     : ROLE_VALUE,
							   origins_of(body, name) });
	}
	instruction.count = body->operands.count - instruction.first;
	VEC_PUSH(body->instructions, instruction);
}

static void read_body(struct body *body, struct span *rest)
{
	int depth = 1;

	for (struct span token; depth && (token = token_take_ptx(rest)).size;) {
		struct span ahead = *rest;

		if (span_is(token, "{") || span_is(token, "}")) {
			depth += span_is(token, "{") ? 1 : -1;
		} else if (span_is(token, "@")) {
			if (span_is(token_take_ptx(rest), "!"))
				token_take_ptx(rest);
		} else if (span_is(token_take_ptx(&ahead), ":")) {
			*rest = ahead;
		} else if (!span_is(token, ";")) {
			read_operands(body, token, rest);
		}
	}
}

static void gather(const struct body *body, const struct instruction *instruction,
		   uint64_t origins[ROLE_COUNT], bool *addresses_memory)
{
	memset(origins, 0, ROLE_COUNT * sizeof *origins);
	*addresses_memory = false;
	for (size_t i = 0; i < instruction->count; i++) {
		const struct operand *operand = &body->operands.items[instruction->first + i];

		origins[operand->role] |= *operand->origins;
		*addresses_memory |= operand->role == ROLE_ADDRESS;
	}
}

static bool stays_off_buffers(struct span opcode)
{
	return !span_contains(opcode, ".global") &&
	       (span_contains(opcode, ".shared") || span_contains(opcode, ".local") ||
		span_contains(opcode, ".const") || span_contains(opcode, ".param"));
}

/* What the instruction's results derive from. */
static uint64_t flow(const struct body *body, const struct instruction *instruction)
{
	struct span opcode = instruction->opcode;
	uint64_t origins[ROLE_COUNT];
	bool addresses_memory;

	gather(body, instruction, origins, &addresses_memory);
	if (span_starts(opcode, "set") || opcode.data[0] == '.')
		return 0;
	if (span_starts(opcode, "cvta") && stays_off_buffers(opcode))
		return origins[ROLE_VALUE] | FROM_VARIABLE;
	/* A generic load may be from a __grid_constant__ parameter, and bring a pointer with it. */
	if (span_starts(opcode, "ld") &&
	    (span_contains(opcode, ".param") ||
	     (!span_contains(opcode, ".global") && span_contains(opcode, "64"))))
		return origins[ROLE_ADDRESS] & ALL_PARAMS;
	return origins[ROLE_VALUE];
}

static void propagate(struct body *body)
{
	for (bool grew = true; grew;) {
		grew = false;
		VEC_EACH (instruction, body->instructions) {
			uint64_t origins = flow(body, instruction);

			for (size_t i = 0; i < instruction->count; i++) {
				const struct operand *operand =
					&body->operands.items[instruction->first + i];

				if (operand->role == ROLE_RESULT && origins & ~*operand->origins) {
					*operand->origins |= origins;
					grew = true;
				}
			}
		}
	}
}

static enum access access_of(struct span opcode)
{
	if (span_starts(opcode, "ld") || span_starts(opcode, "wmma.load") ||
	    span_starts(opcode, "prefetch") || span_starts(opcode, "cp.async.c"))
		return ACCESS_READ;
	return span_starts(opcode, "st") || span_starts(opcode, "wmma.store") ? ACCESS_WRITE
									      : ACCESS_BOTH;
}

static void add_effects(const struct body *body, const struct instruction *instruction,
			uint64_t *read, uint64_t *written)
{
	struct span opcode = instruction->opcode;
	enum access access = access_of(opcode);
	uint64_t origins[ROLE_COUNT];
	bool addresses_memory;

	gather(body, instruction, origins, &addresses_memory);
	if (opcode.data[0] == '.' || (!addresses_memory && !span_starts(opcode, "call")))
		return;
	uint64_t escaped = access & ACCESS_WRITE ? origins[ROLE_VALUE] : 0;
	uint64_t touched = origins[ROLE_ADDRESS];

	escaped &= ALL_PARAMS;
	if (span_starts(opcode, "call"))
		escaped |= origins[ROLE_RESULT] | FROM_VARIABLE;
	else if (stays_off_buffers(opcode))
		touched = 0;
	else if (!(touched & (body->pointers | FROM_VARIABLE)))
		touched = UINT64_MAX; /* a pointer from nowhere that can be seen */
	*read |= escaped | (access & ACCESS_READ ? touched : 0);
	*written |= escaped | (access & ACCESS_WRITE ? touched : 0);
}

bool effects_prove(struct span *rest, const struct span *names, struct param *params, size_t count)
{
	struct body body = { 0 };
	uint64_t read = 0, written = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t bit = (uint64_t)1 << i % PARAM_BITS;

		*origins_of(&body, names[i]) = bit;
		body.pointers |= params[i].size >= sizeof(uint64_t) ? bit : 0;
	}
	read_body(&body, rest);
	propagate(&body);
	VEC_EACH (instruction, body.instructions)
		add_effects(&body, instruction, &read, &written);
	for (size_t i = 0; i < count; i++)
		params[i].access = (read >> i % PARAM_BITS & 1 ? ACCESS_READ : 0) |
				   (written >> i % PARAM_BITS & 1 ? ACCESS_WRITE : 0);

	VEC_RELEASE(body.instructions);
	VEC_RELEASE(body.operands);
	map_release(&body.names);
	arena_release(&body.arena);
	return written & FROM_VARIABLE;
}
