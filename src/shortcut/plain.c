#include "shortcut/plain.h"

#include "base/text.h"

enum { MOST_PARAMS = 256, SHARED_BYTES = 48 * 1024, LARGEST_ALIGNMENT = 16 };

/* Every other word that starts with '_' may be an intrinsic that some architecture lacks. */
static const char portable[] =
	"__global__ __device__ __forceinline__ __restrict__ __shared__ __align__ __launch_bounds__ "
	"__syncthreads __syncwarp __int_as_float __uint_as_float __float_as_int __float_as_uint "
	"__longlong_as_double __double_as_longlong __ldg __expf __exp2f __logf __log2f __sinf __cosf "
	"__fdividef __fmaf_rn __popc __clz __shfl_sync __shfl_down_sync __shfl_up_sync __shfl_xor_sync "
	"__half __half2 __half2float __float2half __hmax __hmin __nv_bfloat16";

static const struct type {
	const char *words;
	uint32_t size;
	enum param_class class; /* PARAM_ANY: it is no simple parameter */
} types[] = {
	{ "int", 4, PARAM_INTEGER },
	{ "long", 8, PARAM_INTEGER },
	{ "float", 4, PARAM_FLOAT },
	{ "double", 8, PARAM_FLOAT },
	{ "bool char", 1, PARAM_ANY },
	{ "short half __half nv_bfloat16 __nv_bfloat16", 2, PARAM_ANY },
	{ "uint", 4, PARAM_ANY },
	{ "float2 int2", 8, PARAM_ANY },
	{ "float4 int4", 16, PARAM_ANY },
};

/* Reads a type such as "const unsigned long long", and steps *at past it. NULL if it is unknown. */
static const struct type *read_type(const struct lexemes *lexemes, size_t *at)
{
	const struct type *found = NULL;

	while (word_is_among(lexeme_at(lexemes, *at)->text, "const volatile signed unsigned"))
		++*at;
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (word_is_among(lexeme_at(lexemes, *at)->text, types[i].words))
			found = &types[i];
	*at += lexeme_is(lexemes, *at, "long") && lexeme_is(lexemes, *at + 1, "long") ? 2 : 1;
	return found;
}

/* 0 unless it is a decimal number that is small enough to multiply. */
static uint64_t small_number(const struct lexemes *lexemes, size_t at)
{
	struct span text = lexeme_at(lexemes, at)->text;

	return text.size < 7 && strspn(text.data, "0123456789") == text.size
		       ? strtoull(text.data, NULL, 10)
		       : 0;
}

/* "__shared__ [__align__(N)] type name[N];" with its padding. Any other form is too large. */
static uint64_t shared_bytes(const struct lexemes *lexemes, size_t at)
{
	bool starts = lexeme_is(lexemes, at - 1, ";") || lexeme_is(lexemes, at - 1, "{") ||
		      lexeme_is(lexemes, at - 1, "}");

	at++;
	if (lexeme_is(lexemes, at, "__align__") && lexeme_is(lexemes, at + 3, ")") &&
	    small_number(lexemes, at + 2) - 1 < LARGEST_ALIGNMENT)
		at += 4;
	const struct type *type = read_type(lexemes, &at);
	uint64_t count = small_number(lexemes, at + 2);

	if (!starts || !type || !count || !lexeme_is(lexemes, at + 1, "[") ||
	    !lexeme_is(lexemes, at + 3, "]") || !lexeme_is(lexemes, at + 4, ";"))
		return SHARED_BYTES + 1;
	return (count * type->size + LARGEST_ALIGNMENT - 1) / LARGEST_ALIGNMENT * LARGEST_ALIGNMENT;
}

/* A function that is only declared is missed by the assembler alone. */
static bool starts_definition(const struct lexemes *lexemes, size_t at)
{
	while (at < lexemes->count && !lexemes->items[at].in_directive &&
	       !lexeme_is(lexemes, at, ";"))
		if (lexeme_is(lexemes, at++, "{"))
			return lexeme_is(lexemes, at - 2, ")");
	return false;
}

static bool is_plain_directive(const struct lexemes *lexemes, size_t name)
{
	if (lexeme_is(lexemes, name, "include"))
		return lexeme_is(lexemes, name + 1, "<") &&
		       word_is_among(lexeme_at(lexemes, name + 2)->text, "cuda_fp16 cuda_bf16");
	if (lexeme_is(lexemes, name, "define")) /* which could give a type another size */
		return !read_type(lexemes, &(size_t){ name + 1 });
	return !lexeme_is(lexemes, name, "pragma") || lexeme_is(lexemes, name + 1, "unroll");
}

/* As "typedef double half;" does, but not "typedef unsigned int uint;". */
static bool may_resize_type(const struct lexemes *lexemes, size_t at)
{
	if (!word_is_among(lexeme_at(lexemes, at + 1)->text, "; , = { ["))
		return false;
	const struct type *named = read_type(lexemes, &(size_t){ at }),
			  *given = named ? read_type(lexemes, &(size_t){ at - 1 }) : NULL;

	return named && (!given || given->size != named->size || lexeme_is(lexemes, at + 1, "["));
}

static bool is_plain_word(const struct outline *outline, const struct wrappers *wrappers, size_t at)
{
	const struct lexemes *lexemes = &outline->lexemes;
	struct span word = lexemes->items[at].text;

	if (span_is(word, "__device__"))
		return starts_definition(lexemes, at);
	if (span_is(word, "__shared__"))
		return at > outline->body;
	if (may_resize_type(lexemes, at))
		return false;
	if (word.data[0] == '_')
		return word_is_among(word, portable) || wrappers_have(wrappers, word);
	return lexeme_is(lexemes, at - 2, "include") ||
	       !word_is_among(word, "cuda* atomic* tex* surf* virtual alloca");
}

static bool is_plain_text(const struct outline *outline, const struct wrappers *wrappers)
{
	const struct lexemes *lexemes = &outline->lexemes;
	uint64_t shared = 0;

	for (size_t i = 0; i < lexemes->count; i++) {
		const struct lexeme *lexeme = &lexemes->items[i];

		if ((lexeme->kind == LEXEME_DIRECTIVE && !is_plain_directive(lexemes, i + 1)) ||
		    (lexeme->kind == LEXEME_WORD && !is_plain_word(outline, wrappers, i)) ||
		    (lexeme->kind == LEXEME_SIGN && span_contains(lexeme->text, "<<<")))
			return false;
		if (lexeme_is(lexemes, i, "__shared__"))
			shared += shared_bytes(lexemes, i);
	}
	return shared <= SHARED_BYTES;
}

/* Reads "type name" or "words * words", and steps *at to the ',' or ')' that follows. */
static bool read_param(const struct lexemes *lexemes, size_t *at, struct param *param)
{
	size_t start = *at;
	bool pointer = false;

	for (; !lexeme_is(lexemes, *at, ",") && !lexeme_is(lexemes, *at, ")"); ++*at) {
		pointer |= lexeme_is(lexemes, *at, "*");
		if (lexemes->items[*at].kind != LEXEME_WORD && !lexeme_is(lexemes, *at, "*"))
			return false;
	}
	const struct type *type = read_type(lexemes, &start);

	if (pointer)
		*param = (struct param){ .size = sizeof(uint64_t), .class = PARAM_INTEGER };
	else if (type && start + 1 == *at &&
		 !word_is_among(lexemes->items[start].text, "char short int long double"))
		*param = (struct param){ .size = type->size, .class = type->class };
	return param->class != PARAM_ANY;
}

static bool has_plain_options(const struct kernel *kernel)
{
	VEC_EACH (option, kernel->options)
		if (text_starts(*option, "-D") || strstr(*option, "default") ||
		    strstr(*option, "maxrreg"))
			return false;
	return true;
}

bool plain_kernel(const struct kernel *kernel, const struct outline *outline, struct arena *arena,
		  struct wrappers *wrappers, struct entry *signature)
{
	struct param params[MOST_PARAMS] = { 0 };
	size_t count = 0;

	if (!has_plain_options(kernel) || !wrappers_find(outline, arena, wrappers) ||
	    !is_plain_text(outline, wrappers))
		return false;
	for (size_t at = outline->name + 2; at < outline->body - 1; at++)
		if (count == MOST_PARAMS || !read_param(&outline->lexemes, &at, &params[count++]))
			return false;
	signature->params = ARENA_COPY(arena, params, count);
	signature->param_count = count;
	return true;
}
