/* Reads parameter types off a kernel's declaration. Typedefs, macros and template parameters are
 * not followed: for those, what the PTX tells has to do. */
#include <ctype.h>

#include "base/demangle.h"
#include "base/tokens.h"
#include "recorder/signature.h"

/* Each is also known with "__" or "__nv_" before it, or a vector's length after it. */
static const struct {
	const char *name;
	enum dtype plain, if_unsigned;
} type_names[] = {
	{ "bool", DTYPE_BOOL, DTYPE_BOOL },     { "char", DTYPE_I8, DTYPE_U8 },
	{ "short", DTYPE_I16, DTYPE_U16 },      { "int", DTYPE_I32, DTYPE_U32 },
	{ "long", DTYPE_I64, DTYPE_U64 },       { "longlong", DTYPE_I64, DTYPE_U64 },
	{ "uchar", DTYPE_U8, DTYPE_U8 },        { "ushort", DTYPE_U16, DTYPE_U16 },
	{ "uint", DTYPE_U32, DTYPE_U32 },       { "ulong", DTYPE_U64, DTYPE_U64 },
	{ "size_t", DTYPE_U64, DTYPE_U64 },     { "int8_t", DTYPE_I8, DTYPE_U8 },
	{ "int16_t", DTYPE_I16, DTYPE_U16 },    { "int32_t", DTYPE_I32, DTYPE_U32 },
	{ "int64_t", DTYPE_I64, DTYPE_U64 },    { "uint8_t", DTYPE_U8, DTYPE_U8 },
	{ "uint16_t", DTYPE_U16, DTYPE_U16 },   { "uint32_t", DTYPE_U32, DTYPE_U32 },
	{ "uint64_t", DTYPE_U64, DTYPE_U64 },   { "half", DTYPE_F16, DTYPE_F16 },
	{ "bfloat16", DTYPE_BF16, DTYPE_BF16 }, { "nv_bfloat16", DTYPE_BF16, DTYPE_BF16 },
	{ "float", DTYPE_F32, DTYPE_F32 },      { "double", DTYPE_F64, DTYPE_F64 },
};

struct declared {
	enum dtype dtype;
	bool is_unsigned, is_template;
	unsigned stars;
};

static void add_word(struct declared *declared, struct span word)
{
	size_t skipped = span_starts(word, "__nv_") ? 5 : span_starts(word, "__") ? 2 : 0;

	word = (struct span){ word.data + skipped, word.size - skipped };
	declared->is_unsigned |= span_is(word, "unsigned");
	declared->is_template |= span_is(word, "<");
	declared->stars += span_is(word, "*") || span_is(word, "[");
	for (size_t i = 0; i < COUNT_OF(type_names) && !declared->dtype && !declared->stars; i++) {
		size_t size = strlen(type_names[i].name);

		if (span_starts(word, type_names[i].name) &&
		    (word.size == size ||
		     (word.size == size + 1 && isdigit((unsigned char)word.data[size]))))
			declared->dtype = declared->is_unsigned ? type_names[i].if_unsigned
								: type_names[i].plain;
	}
}

static void apply(struct signature *signature, size_t index, struct declared declared)
{
	const struct slot *known = signature_slot(signature, index, 0);
	struct parameter *param = &signature->params[index];

	if (declared.is_template || param->struct_size)
		return;
	if (!declared.dtype && declared.is_unsigned)
		declared.dtype = DTYPE_U32;
	if (!declared.stars) {
		param->scalar = param->scalar ? param->scalar : declared.dtype;
		return;
	}
	bool is_listed =
		known >= signature->slots && known < signature->slots + signature->slot_count;
	struct slot *slot = &signature->slots[is_listed ? (size_t)(known - signature->slots)
							: signature->slot_count++];

	*slot = (struct slot){ .param = index,
			       .points_to = known->points_to,
			       .access = known->access,
			       .direct = known->direct,
			       .is_pointer = true };
	/* A char pointer is often cast to what it really points to. */
	if (declared.stars == 1 && declared.dtype &&
	    (dtypes[declared.dtype].size > 1 || !slot->points_to))
		slot->points_to = declared.dtype;
}

/* Goes through the list after a '(', and returns its length. `signature` may be NULL. */
static size_t read_parameters(struct span rest, struct signature *signature)
{
	struct declared declared = { 0 };
	size_t count = 0;
	int depth = 0;

	for (struct span token; depth >= 0 && (token = token_take(&rest)).size;) {
		depth += (strchr("(<", token.data[0]) != NULL) -
			 (strchr(")>", token.data[0]) != NULL);
		if (depth < 0 || (!depth && span_is(token, ","))) {
			if (signature)
				apply(signature, count, declared);
			declared = (struct declared){ 0 };
			count++;
		} else {
			add_word(&declared, token);
		}
	}
	return count;
}

void signature_read_source(struct signature *signature, struct span source, const char *symbol)
{
	struct span name = demangle_own_name(symbol), list = { 0 }, token;
	bool in_declaration = false;
	size_t definitions = 0;

	while ((token = token_take(&source)).size) {
		in_declaration = span_is(token, "__global__") ||
				 (in_declaration && !strchr("{;", token.data[0]));
		if (!in_declaration || !span_equal(token, name) ||
		    !span_is(token_take(&source), "("))
			continue;
		if (read_parameters(source, NULL) == signature->param_count) {
			list = source;
			definitions++;
		}
	}
	if (definitions == 1) /* else overloads, or branches of an #if */
		read_parameters(list, signature);
}
