/* inputs.h - notes that name inputs. Each shard makes the same ones, which `merge` gives once. */
#ifndef KREPLAY_COMPARE_PAIRS_INPUTS_H
#define KREPLAY_COMPARE_PAIRS_INPUTS_H

#include <stdbool.h>

struct buffer;
struct comparison;
struct pairs;

/* Call it while head still has all its schedules. */
void inputs_note_omitted(struct comparison *comparison);
/* Call it once schedules are paired. */
void inputs_note_differing(struct comparison *comparison, const struct pairs *pairs);

/* Whether the host gave two buffers other values, by their contents, checksums or samples. */
bool inputs_are_known_to_differ(const struct buffer *base, const struct buffer *head);
/* Whether their contents are the same bytes in another order, perhaps with other padding of zeros.
 */
bool inputs_are_rearranged(const struct buffer *base, const struct buffer *head);

#endif
