#include "binary/sass_survey.h"

/* Each source counts as the instruction that wrote it last, so the names of registers drop out. */
static void add_dataflow(uint64_t *hash, uint32_t *writers, size_t at,
			 const struct instruction *instruction)
{
	uint64_t sources = 0;

	for (size_t i = 0; i < COUNT_OF(instruction->sources); i++) {
		unsigned source = instruction->sources[i];

		sources =
			sources * 0x1000003 +
			(source < UNIFORM_REGISTERS && writers[source] ? writers[source] : source);
	}
	*hash = hash_mix(hash_mix(*hash, instruction->rest[0]),
			 instruction->rest[1] ^ sources * 0x9e3779b97f4a7c15);
	for (unsigned i = 0; i < instruction->writes; i++)
		if (instruction->destination + i < UNIFORM_REGISTERS)
			writers[instruction->destination + i] = NO_REGISTER + 1 + at + i;
}

static bool uses_data(unsigned arch, const struct constant_operand *operand)
{
	unsigned generic = sass_constants_address(arch);

	if (!operand->size)
		return false;
	return operand->any_bank || operand->bank == CONSTANT_BANK ||
	       operand->bank == ADDRESS_BANK ||
	       (!operand->bank && operand->index == NO_REGISTER && operand->offset <= generic &&
		generic < operand->offset + operand->size);
}

static void decode_all(const struct sass *code, struct arena *arena, struct survey *survey)
{
	uint32_t writers[UNIFORM_REGISTERS] = { 0 };
	struct instruction instruction;

	for (size_t at = 0; at < code->text.size; at += code->family->size) {
		if (!sass_decode(code, at, &instruction) || instruction.class == CLASS_PADDING)
			continue;
		survey->counts[instruction.class]++;
		add_dataflow(&survey->dataflow, writers, at, &instruction);
		if (uses_data(code->arch, &instruction.constant))
			ARENA_PUSH(arena, survey->data_uses, at);
	}
}

const struct survey *sass_survey(struct surveys *surveys, const struct sass *code)
{
	struct digest digest = digest_of(code->text);

	for (const struct surveys *known = surveys; known; known = known->lender) {
		const struct survey *found =
			map_get_tagged(&known->by_digest, code->arch, digest_span(&digest));

		if (found)
			return found;
	}
	struct survey *survey = ARENA_NEW(surveys->arena, struct survey, 1);

	survey->digest = digest;
	if (code->family)
		decode_all(code, surveys->arena, survey);
	else
		survey->dataflow = hash_span(code->text);
	map_put_tagged(surveys->arena, &surveys->by_digest, code->arch, digest_span(&digest),
		       survey);
	return survey;
}
