/* tokens.h - C-like text as words, string literals and single marks, without comments. */
#ifndef KREPLAY_BASE_TOKENS_H
#define KREPLAY_BASE_TOKENS_H

#include "base/span.h"

/* Letters, digits, '_', '$' and all that is not ASCII. */
bool token_is_word_char(char c);

/* Takes the next token off *rest. At the end it is empty. */
struct span token_take(struct span *rest);

/* Whether two texts differ only in comments and the width of blanks. */
bool tokens_equal(struct span a, struct span b);

#endif
