/* text.h - string tests, encodings, and making foreign text safe to show. */
#ifndef KREPLAY_BASE_TEXT_H
#define KREPLAY_BASE_TEXT_H

#include <stdint.h>
#include <stdio.h>

#include "base/strbuf.h"

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
/* Equality of short strings, neither NULL. It is done before strcmp would have started. */
static inline bool text_is_word(const char *text, const char *word)
{
	for (; *text == *word; text++, word++)
		if (!*text)
			return true;
	return false;
}

const char *text_plural(size_t count); /* "" or "s" */
int text_hex_digit(char c);            /* -1 if it is none */

/* Chooses among texts so that their order does not matter. Either may be NULL. */
void text_keep_least(const char **kept, const char *text);

/* Edits needed to turn one word into the other, for suggestions. */
size_t text_distance(const char *a, const char *b);

/* The size of the well-formed UTF-8 character that starts `text`, or 0. */
size_t text_char_size(struct span text);
/* The longest length up to `limit` that splits no UTF-8 character. */
size_t text_cut(struct span text, size_t limit);
/* Appends `text`, with U+FFFD for each byte that is not UTF-8. */
void text_add_utf8(struct strbuf *out, struct span text);
/* Appends it as UTF-8, and returns how much that took: all of it, if no more is to come. */
size_t text_add_utf16(struct strbuf *out, struct span text, bool big_endian, bool is_last);

/* Turns a file as editors save it (a BOM, UTF-16) into plain UTF-8, in place. */
void text_decode(struct strbuf *file);
bool text_is_utf16(struct span file);

/* Prints foreign text as part of one line that neither a terminal nor GitHub's runner acts on:
 * control characters and broken UTF-8 become escapes, and "##[" is broken up. The runner also
 * obeys "::" after leading blanks, so the caller starts each line with a mark of its own. */
void text_print_safe(FILE *stream, const char *text, size_t size);

#endif
