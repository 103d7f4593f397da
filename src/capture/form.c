#include "capture/form.h"

#include <ctype.h>

#include "base/tokens.h"

static bool is_number(struct span token)
{
	return token.size && isdigit((unsigned char)token.data[0]);
}

/* Takes the rest of a number such as 1.5e-3f, which is several tokens. */
static void take_number(struct span *rest)
{
	while (rest->size && (token_is_word_char(rest->data[0]) || rest->data[0] == '.' ||
			      (strchr("+-", rest->data[0]) && tolower(rest->data[-1]) == 'e')))
		*rest = span_from(*rest, 1);
}

/* Generators shift where the factor happens to be a power of two, and index by thread or by block
 * as the size suits them. */
static struct span canonical(struct span token, struct span *rest)
{
	static const char *const alike[][2] = { { "<<", "*" },
						{ ">>", "/" },
						{ "&", "%" },
						{ "threadIdx", "blockIdx" },
						{ "lidx", "gidx" } };
	struct span ahead = { token.data, (size_t)(rest->data + rest->size - token.data) };

	for (size_t i = 0; i < COUNT_OF(alike); i++) {
		if (span_starts(ahead, alike[i][0])) {
			*rest = span_from(ahead, MAX_OF(strlen(alike[i][0]), token.size));
			return span_of(alike[i][1]);
		}
	}
	while (token.size && isdigit((unsigned char)token.data[token.size - 1]))
		token.size--;
	return token;
}

static bool is_operation(struct span token, struct span rest)
{
	return token_is_word_char(token.data[0]) ? span_starts(rest, "(")
						 : strchr("+-*/%<>|^", token.data[0]) != NULL;
}

struct form kernel_form(const struct kernel *kernel)
{
	struct span rest = kernel->language == LANGUAGE_CUBIN ? span_of("") : kernel->source;
	struct form form = { 0 };
	bool after_operand = false;
	struct hasher hasher;

	hasher_init(&hasher);
	for (struct span token; (token = token_take(&rest)).size;) {
		bool is_sign = span_is(token, "-") && !after_operand && is_number(rest);

		after_operand = token_is_word_char(token.data[0]) || strchr(")]", token.data[0]);
		if (is_number(token))
			take_number(&rest);
		if (is_sign)
			continue;
		token = is_number(token) || span_is(token, kernel->name) ? span_of("0")
									 : canonical(token, &rest);
		hasher_add_span(&hasher, token);
		form.frame = hash_mix(form.frame, is_operation(token, rest) ? 0 : hash_span(token));
	}
	VEC_EACH (option, kernel->options)
		hasher_add(&hasher, *option, strcspn(*option, "0123456789"));
	for (size_t i = 0; i < kernel->include_count; i++)
		hasher_add_digest(&hasher, &kernel->includes[i].digest);
	form.digest = hasher_finish(&hasher);
	return form;
}
