/* words.h - a line of C-like source as names, numbers and signs, and which of them changed. */
#ifndef KREPLAY_BASE_WORDS_H
#define KREPLAY_BASE_WORDS_H

#include <stdint.h>

#include "base/alloc.h"
#include "base/span.h"

enum word_class { WORD_NAME, WORD_NUMBER, WORD_SIGN };

struct word {
	struct span text; /* within the line */
	enum word_class class;
	bool changed;
};

/* All zeros is empty; free it with VEC_RELEASE. */
struct words {
	struct word *items;
	size_t count, capacity;
};

/* Under WORDS_BY_STEM, names that differ only in their digits are alike. */
enum word_likeness { WORDS_EXACTLY, WORDS_BY_STEM };

/* Replaces *words. Blanks are left out. */
void words_split(struct span line, struct words *words);

/* Hashes that are equal for alike words, and for lines of alike words. */
uint64_t word_key(const struct word *word, enum word_likeness likeness);
uint64_t words_key(const struct words *words, enum word_likeness likeness);

/* Sets `changed` on the words that the other line lacks. */
void words_mark(struct words *before, struct words *after, enum word_likeness likeness);

/* From the first changed word to the last; absent if there is none. */
struct span words_changed(const struct words *words);

#endif
