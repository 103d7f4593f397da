/* edit_topic.h - what an edit of one line is about, as far as its words tell. */
#ifndef KREPLAY_COMPARE_CODE_EDIT_TOPIC_H
#define KREPLAY_COMPARE_CODE_EDIT_TOPIC_H

#include "base/words.h"
#include "finding/evidence.h"

/* The changed words must be marked. One of the lines may be empty. */
enum edit_topic edit_topic_of(const struct words *before, const struct words *after);

/* Whether the line makes threads wait for each other, or for a copy. */
bool line_has_barrier(const struct words *line);

#endif
