#include "base/tokens.h"

#include <ctype.h>

bool token_is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *past(const char *at, const char *end, const char *mark)
{
	const char *found = memmem(at, (size_t)(end - at), mark, strlen(mark));

	return found ? found + strlen(mark) : end;
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end) {
		bool slash = at[0] == '/' && at + 1 < end;

		if (slash && at[1] == '/')
			at = past(at, end, "\n");
		else if (slash && at[1] == '*')
			at = past(at + 2, end, "*/");
		else if (isspace((unsigned char)*at))
			at++;
		else
			break;
	}
	return at;
}

/* A literal that is not closed, such as the apostrophe in an #error, ends with its line. */
static const char *literal_end(const char *at, const char *end)
{
	char quote = *at++;

	while (at < end && *at != quote && *at != '\n')
		at += *at == '\\' && at + 1 < end ? 2 : 1;
	return at < end && *at == quote ? at + 1 : at;
}

struct span token_take(struct span *rest)
{
	if (!rest->size)
		return span_of("");
	const char *end = rest->data + rest->size;
	const char *start = skip_blanks(rest->data, end);
	const char *stop = start;

	while (stop < end && token_is_word_char(*stop))
		stop++;
	if (stop == start && start < end)
		stop = *start == '"' || *start == '\'' ? literal_end(start, end) : start + 1;
	*rest = (struct span){ stop, (size_t)(end - stop) };
	return (struct span){ start, (size_t)(stop - start) };
}

bool tokens_equal(struct span a, struct span b)
{
	for (;;) {
		const char *a_was = a.data, *b_was = b.data;
		struct span from_a = token_take(&a), from_b = token_take(&b);

		if (!from_a.size || !span_equal(from_a, from_b))
			return !from_a.size && !from_b.size;
		/* "- -x" is not "--x". */
		if ((from_a.data == a_was) != (from_b.data == b_was) &&
		    !token_is_word_char(from_a.data[0]) && strchr("+-&|<>=", from_a.data[0]))
			return false;
	}
}
