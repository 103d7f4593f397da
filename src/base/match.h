/* match.h - matching what people type: blanks, word lists and name patterns. */
#ifndef KREPLAY_BASE_MATCH_H
#define KREPLAY_BASE_MATCH_H

#include "base/alloc.h"
#include "base/span.h"

/* Without the white space, no-break spaces included, at either end. */
struct span span_trim(struct span text);

/* A list is words with one blank between them. Letter case is ignored. */
bool words_hold(const char *list, struct span word);
/* Whether any run of letters in `text` is on the list. */
bool words_occur(const char *list, const char *text);

/* In this list case matters, and "cuda*" stands for every word that starts so. */
bool word_is_among(struct span word, const char *list);

/* `*` is any text and `?` any byte. All else stands for itself, since names hold brackets. */
bool pattern_matches(const char *pattern, const char *name);
bool patterns_match(const struct strings *patterns, const char *name);

#endif
