#include "base/words.h"

#include <ctype.h>

#include "base/diff.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static bool is_in_name(unsigned char c)
{
	return isalnum(c) || c == '_' || c >= 0x80;
}

static bool continues_number(const char *at)
{
	return is_in_name(*at) || *at == '.' ||
	       ((*at == '-' || *at == '+') && (at[-1] == 'e' || at[-1] == 'E'));
}

static bool is_double_sign(const char *at)
{
	static const char signs[][2] = { "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
					 "++", "--", "+=", "-=", "*=", "/=", "->", "::" };

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (at[0] == signs[i][0] && at[1] == signs[i][1])
			return true;
	return false;
}

static struct word take_word(const char *start, const char *end)
{
	enum word_class class = WORD_SIGN;
	const char *at = start + 1;

	if (isdigit((unsigned char)*start)) {
		class = WORD_NUMBER;
		while (at < end && continues_number(at))
			at++;
	} else if (is_in_name(*start)) {
		class = WORD_NAME;
		while (at < end && is_in_name(*at))
			at++;
	} else if (at < end && is_double_sign(start)) {
		at++;
	}
	return (struct word){ { start, (size_t)(at - start) }, class, false };
}

void words_split(struct span line, struct words *words)
{
	words->count = 0;
	for (size_t at = 0; at < line.size;) {
		if (isspace((unsigned char)line.data[at])) {
			at++;
			continue;
		}
		struct word word = take_word(line.data + at, line.data + line.size);

		VEC_PUSH(*words, word);
		at += word.text.size;
	}
}

uint64_t word_key(const struct word *word, enum word_likeness likeness)
{
	bool skip_digits = likeness == WORDS_BY_STEM && word->class == WORD_NAME;
	uint64_t key = FNV_BASIS;

	for (size_t i = 0; i < word->text.size; i++) {
		unsigned char c = word->text.data[i];

		if (!skip_digits || !isdigit(c))
			key = (key ^ c) * FNV_PRIME;
	}
	return key;
}

uint64_t words_key(const struct words *words, enum word_likeness likeness)
{
	uint64_t key = FNV_BASIS;

	VEC_EACH (word, *words)
		key = ((key << 7 | key >> 57) ^ word_key(word, likeness)) * FNV_PRIME;
	return key;
}

void words_mark(struct words *before, struct words *after, enum word_likeness likeness)
{
	size_t split = before->count, count = split + after->count;
	uint64_t *keys = xcalloc(count, sizeof *keys);
	bool *changed = xcalloc(count, sizeof *changed);

	for (size_t i = 0; i < count; i++)
		keys[i] = word_key(i < split ? &before->items[i] : &after->items[i - split],
				   likeness);
	diff_mark((struct diff_side){ keys, split, changed },
		  (struct diff_side){ keys + split, after->count, changed + split });
	for (size_t i = 0; i < count; i++)
		(i < split ? &before->items[i] : &after->items[i - split])->changed = changed[i];
	free(changed);
	free(keys);
}

struct span words_changed(const struct words *words)
{
	struct span changed = { 0 };

	VEC_EACH (word, *words) {
		if (!word->changed)
			continue;
		changed.data = changed.data ? changed.data : word->text.data;
		changed.size = (size_t)(word->text.data - changed.data) + word->text.size;
	}
	return changed;
}
