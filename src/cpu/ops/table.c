/* table.c - finding an instruction's row. */
#include "cpu/ops/row.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 24 };

extern const struct row *const __start_cpu_rows[] __attribute__((visibility("hidden")));
extern const struct row *const __stop_cpu_rows[] __attribute__((visibility("hidden")));

static const struct {
	const char *name, *choices;
} abbreviations[] = {
	{ "SINT", "s16|s32|s64" },
	{ "INT", "s16|s32|s64|u16|u32|u64" },
	{ "ANYINT", "s8|u8|INT" },
	{ "BITS", "b16|b32|b64" },
	{ "WORD", "b32|u32|s32" },
	{ "LONG", "b64|u64|s64" },
	{ "HALF", "f16|f16x2|bf16|bf16x2" },
	{ "FLOAT", "f16|bf16|f32|f64" },
	{ "DATA", "b8|BITS|b128|ANYINT|f32|f64" },
	{ "RND", "rn|rz|rm|rp" },
	{ "IRND", "rni|rzi|rmi|rpi" },
	{ "ICMP", "eq|ne|lt|le|gt|ge" },
	{ "UCMP", "ICMP|lo|ls|hi|hs" },
	{ "FCMP", "ICMP|equ|neu|ltu|leu|gtu|geu|num|nan" },
	{ "BOOL", "and|or|xor" },
	{ "SHARED", "shared|shared::cta|shared::cluster" },
	{ "RESTRICTED", "sync_restrict::shared::cta|sync_restrict::shared::cluster" },
	{ "PARAM", "param|param::entry|param::func" },
	{ "SCOPE", "cta|cluster|gpu|sys" },
	{ "ORDER", "relaxed|acquire|release|acq_rel" },
	{ "EVICT",
	  "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate" },
	{ "PREFETCH", "L2::64B|L2::128B|L2::256B" },
	{ "HINT", "L2::cache_hint" },
	{ "LAYOUT", "row|col" },
};

static const struct {
	const char *name;
	uint8_t relation;
} relations[] = {
	{ "eq", IS_EQUAL },
	{ "ne", IS_LESS | IS_GREATER },
	{ "lt", IS_LESS },
	{ "le", IS_LESS | IS_EQUAL },
	{ "gt", IS_GREATER },
	{ "ge", IS_GREATER | IS_EQUAL },
	{ "lo", IS_LESS },
	{ "ls", IS_LESS | IS_EQUAL },
	{ "hi", IS_GREATER },
	{ "hs", IS_GREATER | IS_EQUAL },
	{ "equ", IS_EQUAL | IS_UNORDERED },
	{ "neu", IS_LESS | IS_GREATER | IS_UNORDERED },
	{ "ltu", IS_LESS | IS_UNORDERED },
	{ "leu", IS_LESS | IS_EQUAL | IS_UNORDERED },
	{ "gtu", IS_GREATER | IS_UNORDERED },
	{ "geu", IS_GREATER | IS_EQUAL | IS_UNORDERED },
	{ "num", IS_LESS | IS_EQUAL | IS_GREATER },
	{ "nan", IS_UNORDERED },
};

#define MODIFIER_NAME(name) #name,
static const char *const modifier_names[] = { MODIFIERS(MODIFIER_NAME) };
static const char *const rounding_names[][2] = {
	{ "rn", "rni" }, { "rz", "rzi" }, { "rm", "rmi" }, { "rp", "rpi" }, { "rna", "" }
};

struct word {
	const char *text;
	size_t length;
};

const struct row *const *table_rows(size_t *count)
{
	*count = ((uintptr_t)__stop_cpu_rows - (uintptr_t)__start_cpu_rows) / sizeof(void *);
	return __start_cpu_rows;
}

static bool word_is(struct word word, const char *text)
{
	return word.length && *word.text == *text && strncmp(text, word.text, word.length) == 0 &&
	       !text[word.length];
}

/* Returns more than MOST_WORDS if they do not fit. */
static size_t split(const char *text, const char *separator, struct word words[MOST_WORDS])
{
	for (size_t count = 0; count < MOST_WORDS; count++) {
		words[count] = (struct word){ text, strcspn(text, separator) };
		text += words[count].length;
		if (!*text++)
			return count + 1;
	}
	return MOST_WORDS + 1;
}

static bool is_choice(struct word choice, struct word word)
{
	size_t at = 0;
	for (size_t i = 0; i < choice.length; i++) {
		if (choice.text[i] == '#')
			at += strspn(word.text + at, "0123456789");
		else if (at == word.length || choice.text[i] != word.text[at++])
			return false;
	}
	return at == word.length;
}

static bool offers(const char *choices, struct word word)
{
	for (;; choices++) {
		struct word choice = { choices, strcspn(choices, "|? ") };
		bool is_abbreviation = choices[0] >= 'A' && choices[0] <= 'Z' &&
				       choices[1] >= 'A' && choices[1] <= 'Z';
		for (size_t i = 0; is_abbreviation && i < COUNT_OF(abbreviations); i++)
			if (word_is(choice, abbreviations[i].name) &&
			    offers(abbreviations[i].choices, word))
				return true;
		if (!is_abbreviation && is_choice(choice, word))
			return true;
		choices += choice.length;
		if (*choices != '|')
			return false;
	}
}

/* Which sequence a modifier keeps its order in; 0 if none. */
static int sequence_of(struct word word)
{
	if (type_named(word.text, word.length))
		return 1;
	if (space_named(word.text, word.length))
		return 2;
	return word_is(word, "row") || word_is(word, "col") ? 3 : 0;
}

/* Returns whether the row matches, and adds a bit to *taken for each word that it knows. */
static bool matches(const struct row *row, const struct word *words, size_t count, uint32_t *taken)
{
	struct word groups[MOST_WORDS];
	if (!offers(row->syntax, words[0]))
		return false;
	size_t group_count = split(row->syntax, " ", groups), after[4] = { 0 };
	uint32_t filled = 0, placed = 1;
	for (size_t i = 1; i < count; i++) {
		int sequence = sequence_of(words[i]);
		for (size_t g = after[sequence] + 1; g < group_count && !(placed >> i & 1); g++) {
			if (filled >> g & 1 || !offers(groups[g].text, words[i]))
				continue;
			filled |= 1u << g;
			placed |= 1u << i;
			after[sequence] = sequence ? g : 0;
		}
	}
	*taken |= placed;
	for (size_t g = 1; g < group_count; g++)
		if (!(filled >> g & 1) && groups[g].text[groups[g].length - 1] != '?')
			return false;
	return placed == low_bits((unsigned)count);
}

static void read_shape(const char *text, struct form *form)
{
	char *end;
	form->m = (uint16_t)strtoul(text + 1, &end, 10);
	form->n = (uint16_t)strtoul(end + 1, &end, 10);
	form->k = *end == 'k' ? (uint16_t)strtoul(end + 1, NULL, 10) : 0;
}

static void read_option(struct word word, struct form *form)
{
	if (word_is(word, "v2") || word_is(word, "v4") || word_is(word, "v8"))
		form->vector = (uint8_t)(word.text[1] - '0');
	if (word.text[0] == 'm' && word.text[1] >= '0' && word.text[1] <= '9')
		read_shape(word.text, form);
	for (size_t i = 0; i < COUNT_OF(modifier_names); i++)
		form->modifiers |= (uint64_t)word_is(word, modifier_names[i]) << i;
	for (size_t i = 0; i < COUNT_OF(relations); i++)
		if (word_is(word, relations[i].name))
			form->relation = relations[i].relation;
	for (size_t i = 0; i < COUNT_OF(rounding_names); i++) {
		form->to_integral |= word_is(word, rounding_names[i][1]);
		if (word_is(word, rounding_names[i][0]) || word_is(word, rounding_names[i][1]))
			form->rounding = i;
	}
}

static void read_modifiers(const struct word *words, size_t count, struct form *form)
{
	unsigned types = 0, layouts = 0;
	for (const struct word *word = words + 1; word < words + count; word++) {
		switch (sequence_of(*word)) {
		case 1:
			form->type[types++] = type_named(word->text, word->length);
			break;
		case 2:
			form->space =
				form->space ? form->space : space_named(word->text, word->length);
			break;
		case 3:
			form->column_major |= (uint8_t)(word_is(*word, "col") << layouts++);
			break;
		default:
			read_option(*word, form);
		}
	}
	if (form->type[0] == TYPE_B128) {
		form->type[0] = TYPE_B64;
		form->vector *= 2;
	}
	/* `bar` is short for `barrier.aligned`, except in bar.warp.sync. */
	if (word_is(words[0], "bar") && form->row->ends == END_BARRIER)
		form->modifiers |= MOD(aligned);
	form->is_strong = form->modifiers & MODS_STRONG || form->row->flags & ROW_ATOMIC;
}

static bool precedes(const struct row *a, const struct row *b)
{
	return !b || a->isa > b->isa || (a->isa == b->isa && a->line < b->line);
}

/* Matching reads every row, and programs use the same few mnemonics in kernel after kernel. */
struct remembered_form {
	char mnemonic[63];
	uint8_t isa;
	struct form form;
};

static struct remembered_form *place_of(const char *mnemonic)
{
	static struct remembered_form remembered[256]; /* under the driver's lock */
	uint32_t hash = 0;
	while (*mnemonic)
		hash = (hash + (uint8_t)*mnemonic++) * 0x9e3779b9;
	return &remembered[hash >> 24];
}

void table_match(const char *mnemonic, enum isa isa, struct form *form, char *why, size_t why_size)
{
	struct remembered_form *place = place_of(mnemonic);
	if (place->form.row && place->isa == isa && strcmp(place->mnemonic, mnemonic) == 0) {
		*form = place->form;
		return;
	}
	struct word words[MOST_WORDS];
	size_t count = split(mnemonic, ".", words), row_count;
	const struct row *const *rows = table_rows(&row_count);
	uint32_t taken = 0;
	*form = (struct form){ .vector = 1 };
	for (size_t i = 0; i < row_count && count <= MOST_WORDS; i++)
		if ((rows[i]->isa == ISA_GENERAL || rows[i]->isa == isa) &&
		    precedes(rows[i], form->row) && matches(rows[i], words, count, &taken))
			form->row = rows[i];
	size_t unknown = first_lane(~taken);
	if (form->row)
		read_modifiers(words, count, form);
	else if (unknown == 0)
		snprintf(why, why_size, "the instruction is unknown");
	else if (unknown < count && words[unknown].text[0] != '{')
		snprintf(why, why_size, "the modifier .%.*s is unknown here",
			 (int)words[unknown].length, words[unknown].text);
	else
		snprintf(why, why_size, "this form of it is unknown");
	if (strlen(mnemonic) < sizeof(place->mnemonic)) {
		*place = (struct remembered_form){ .isa = (uint8_t)isa, .form = *form };
		memcpy(place->mnemonic, mnemonic, strlen(mnemonic));
	}
}

static void read_lanes(struct warp *warp, const struct operand *operand, uint64_t values[LANES])
{
	const uint32_t *words = slot_at(warp, operand->slot);
	unsigned bits = type_bits(operand->type);
	uint64_t mask = low_bits(bits), sign = (uint64_t)type_is_signed(operand->type)
					       << (bits - 1);
	if (operand->type == TYPE_PRED)
		for (unsigned lane = 0; lane < LANES; lane++)
			values[lane] = *words >> lane & 1;
	else if (bits > 32)
		for (unsigned lane = 0; lane < LANES; lane++)
			values[lane] = words[lane] | (uint64_t)words[LANES + lane] << 32;
	else
		for (unsigned lane = 0; lane < LANES; lane++)
			values[lane] = ((words[lane] & mask) ^ sign) - sign;
}

void run_lane_by_lane(struct warp *warp, const struct instruction *ins)
{
	static const uint64_t zeros[LANES];
	uint64_t given[4][LANES], results[2][LANES];
	const uint64_t *sources[4] = { zeros, zeros, zeros, zeros };
	for (unsigned i = 0, count = 0; i < ins->operand_count; i++) {
		if (ins->operands[i].role != ROLE_READ)
			continue;
		read_lanes(warp, &ins->operands[i], given[count]);
		sources[count] = given[count];
		count++;
	}
	EACH_LANE (lane, warp->active) {
		struct lane x = { ins,
				  ins->form.type[0],
				  sources[0][lane],
				  sources[1][lane],
				  sources[2][lane],
				  sources[3][lane],
				  0 };
		results[0][lane] = ins->form.row->meaning(&x);
		results[1][lane] = x.second;
	}
	for (unsigned i = 0; i < ins->operand_count; i++) {
		const struct operand operand = ins->operands[i];
		EACH_LANE (lane, operand.role == ROLE_WRITE ? warp->active : 0)
			operand_set(warp, &operand, lane, results[i != 0][lane]);
	}
}

extern const struct vector_unit unit_portable, unit_avx2, unit_avx512;

enum isa isa_best(void)
{
#if defined(__x86_64__) && !defined(FUZZING)
	__builtin_cpu_init();
	/* Every processor with these has F16C, which not every compiler can ask for. */
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
	    !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
		return ISA_PORTABLE;
	bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
			  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
	return has_avx512 ? ISA_AVX512 : ISA_AVX2;
#else
	return ISA_PORTABLE;
#endif
}

const struct vector_unit *isa_unit(enum isa isa)
{
#if defined(__x86_64__) && !defined(FUZZING)
	if (isa > ISA_PORTABLE)
		return isa == ISA_AVX2 ? &unit_avx2 : &unit_avx512;
#endif
	(void)isa;
	return &unit_portable;
}
