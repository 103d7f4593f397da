#include "base/match.h"

#include <ctype.h>
#include <strings.h>

static const char no_break_space[] = "\xc2\xa0";

struct span span_trim(struct span text)
{
	while (text.size) {
		if (isspace((unsigned char)text.data[0]))
			text = span_from(text, 1);
		else if (isspace((unsigned char)text.data[text.size - 1]))
			text.size--;
		else if (span_starts(text, no_break_space))
			text = span_from(text, 2);
		else if (text.size > 1 && span_is(span_from(text, text.size - 2), no_break_space))
			text.size -= 2;
		else
			break;
	}
	return text;
}

bool words_hold(const char *list, struct span word)
{
	while (word.size && *list) {
		size_t size = strcspn(list, " ");

		if (size == word.size && strncasecmp(list, word.data, size) == 0)
			return true;
		list += size + (list[size] == ' ');
	}
	return false;
}

bool word_is_among(struct span word, const char *list)
{
	for (const char *end; word.size && *list; list = end + (*end == ' ')) {
		end = strchrnul(list, ' ');
		bool prefix = end[-1] == '*';
		size_t size = (size_t)(end - list) - prefix;

		if ((prefix ? word.size >= size : word.size == size) &&
		    memcmp(word.data, list, size) == 0)
			return true;
	}
	return false;
}

bool words_occur(const char *list, const char *text)
{
	while (*text) {
		size_t size = 0;

		while (isalpha((unsigned char)text[size]))
			size++;
		if (words_hold(list, (struct span){ text, size }))
			return true;
		text += size ? size : 1;
	}
	return false;
}

bool pattern_matches(const char *pattern, const char *name)
{
	const char *after_star = NULL, *retry = NULL;

	while (*name) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = name;
		} else if (*pattern == '?' || *pattern == *name) {
			pattern++;
			name++;
		} else if (after_star) {
			pattern = after_star;
			name = ++retry;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

bool patterns_match(const struct strings *patterns, const char *name)
{
	VEC_EACH (pattern, *patterns)
		if (pattern_matches(*pattern, name))
			return true;
	return false;
}
