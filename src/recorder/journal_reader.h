/* journal_reader.h - the events of one journal; recorder/hook/journal_format.h specifies them.
 *
 * The captured program can write over its own journal, so nothing in it is trusted: a field that
 * does not fit reads as zero or empty, and sets `damaged`.
 */
#ifndef KREPLAY_RECORDER_JOURNAL_READER_H
#define KREPLAY_RECORDER_JOURNAL_READER_H

#include "base/error.h"
#include "base/span.h"
#include "recorder/hook/journal_format.h"

struct journal_reader {
	struct span file; /* stays mapped, so what is read from it stays valid */
	size_t next;
	bool ended, damaged;
	struct event_header event; /* the present one */
	struct span fields;        /* what is left of it */
};

bool journal_open(struct journal_reader *reader, const char *path, struct error *error);
/* False at the end, or after damage. */
bool journal_next(struct journal_reader *reader);

uint64_t journal_number(struct journal_reader *reader);
/* The length of a list, which is never more than could follow. */
size_t journal_count(struct journal_reader *reader);
/* All three end in a NUL. A blob may be absent. */
struct span journal_bytes(struct journal_reader *reader);
const char *journal_text(struct journal_reader *reader);
struct span journal_take_blob(struct journal_reader *reader);

#endif
