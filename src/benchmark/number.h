/* number.h - numbers as people and their locales write them: 1,234.5 and 1.234,5 and 1 234. */
#ifndef KREPLAY_BENCHMARK_NUMBER_H
#define KREPLAY_BENCHMARK_NUMBER_H

#include "base/error.h"
#include "base/span.h"

/* The decimal mark. These are bits: what several numbers show is their union. */
enum decimal { DECIMAL_UNKNOWN = 0, DECIMAL_POINT = 1, DECIMAL_COMMA = 2, DECIMAL_MIXED = 3 };

/* The size of the number that starts `text`, or 0. `spaced` lets a blank group its digits. */
size_t number_size(struct span text, bool spaced);
/* The mark that the number at the start of `text` proves; "1,234" proves none. */
enum decimal number_evidence(struct span text);

/* Reads a number that fills `text`, or a word for a non-finite one. `decimal` settles only "1,234"
 * and "1.234"; without it, the first is an error. */
bool number_parse(struct span text, enum decimal decimal, double *value, struct error *error);

#endif
