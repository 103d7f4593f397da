#include "binary/sass_survey.h"

/* Each source counts as the instruction that wrote it last, so the names of registers drop out. */
static void add_dataflow(uint64_t *hash, uint32_t *writers, size_t at,
			 const struct instruction *instruction)
{
	uint64_t sources = 0;

	for (size_t i = 0; i < COUNT_OF(instruction->sources); i++)
		sources = sources * 0x1000003 + writers[instruction->sources[i]];
	/* Only the outer mix waits for the instruction before. */
	*hash = hash_mix(*hash, hash_mix(instruction->rest[0],
					 instruction->rest[1] ^ sources * 0x9e3779b97f4a7c15));
	for (unsigned i = 0; i < instruction->writes; i++)
		if (instruction->destination + i < UNIFORM_REGISTERS)
			writers[instruction->destination + i] = NO_REGISTER + 1 + at + i;
}

static bool uses_data(unsigned arch, const struct constant_operand *operand)
{
	if (!operand->size)
		return false;
	unsigned generic = sass_constants_address(arch);

	return operand->any_bank || operand->bank == CONSTANT_BANK ||
	       operand->bank == ADDRESS_BANK ||
	       (!operand->bank && operand->index == NO_REGISTER && operand->offset <= generic &&
		generic < operand->offset + operand->size);
}

static void decode_all(const struct sass *code, struct survey *survey)
{
	uint32_t writers[NO_REGISTER + 1];
	struct instruction instruction;

	for (unsigned i = 0; i < COUNT_OF(writers); i++)
		writers[i] = i; /* until it is written, a register stands for itself */
	for (size_t at = 0; at < code->text.size; at += code->family->size) {
		if (!sass_decode(code, at, &instruction) || instruction.class == CLASS_PADDING)
			continue;
		survey->counts[instruction.class]++;
		add_dataflow(&survey->dataflow, writers, at, &instruction);
		if (uses_data(code->arch, &instruction.constant))
			VEC_PUSH(survey->data_uses, at);
	}
}

static const struct survey *find(const struct surveys *surveys, unsigned arch,
				 const struct digest *digest)
{
	return map_get_tagged(&surveys->by_digest, arch, digest_span(digest));
}

static const struct survey *keep(struct surveys *surveys, unsigned arch,
				 const struct survey *survey)
{
	struct survey *kept = ARENA_COPY(&surveys->arena, survey, 1);

	kept->data_uses.items = survey->data_uses.count
					? ARENA_COPY(&surveys->arena, survey->data_uses.items,
						     survey->data_uses.count)
					: NULL;
	map_put_tagged(&surveys->arena, &surveys->by_digest, arch, digest_span(&kept->digest),
		       kept);
	return kept;
}

const struct survey *sass_survey(struct surveys *surveys, const struct sass *code)
{
	struct survey survey = { .digest = digest_of(code->text) };

	pthread_mutex_lock(&surveys->lock);
	const struct survey *found = find(surveys, code->arch, &survey.digest);

	pthread_mutex_unlock(&surveys->lock);
	if (found ||
	    (surveys->sibling && (found = find(surveys->sibling, code->arch, &survey.digest))))
		return found;
	if (code->family)
		decode_all(code, &survey);
	else
		survey.dataflow = hash_span(code->text);
	pthread_mutex_lock(&surveys->lock);
	found = keep(surveys, code->arch, &survey);
	pthread_mutex_unlock(&surveys->lock);
	VEC_RELEASE(survey.data_uses);
	return found;
}
