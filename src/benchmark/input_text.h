/* input_text.h - getting at what a tool wrote, in a file that a shell, editor or logger has
 * touched.
 */
#ifndef KREPLAY_BENCHMARK_INPUT_TEXT_H
#define KREPLAY_BENCHMARK_INPUT_TEXT_H

#include "base/json.h"
#include "base/strbuf.h"

/* Fills `text`, which is empty, with the file as UTF-8, with LF and without terminal escapes. */
void input_text_clean(struct strbuf *text, struct span contents);

/* Finds the next JSON object or array of objects that starts a line at or after *offset, and moves
 * *offset past it. Bare NaN and Infinity become strings. Sets *value, which the caller deletes, to
 * NULL when none is left. Returns false if one is malformed. */
bool input_text_next_json(struct span text, size_t *offset, cJSON **value, struct error *error);

/* False if such a value is malformed. */
bool input_text_check_json(struct span text, struct error *error);

#endif
