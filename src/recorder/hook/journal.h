/* journal.h - this process's journal. Hold the lock for every call but the first five.
 *
 * Nothing here fails: after a fault (a full disk, no memory) the journal takes no more events, and
 * `kreplay capture` reports the cause. Never call into the dynamic loader with the lock held.
 */
#ifndef KREPLAY_RECORDER_HOOK_JOURNAL_H
#define KREPLAY_RECORDER_HOOK_JOURNAL_H

#include "base/span.h"
#include "recorder/hook/journal_format.h"

/* NULL where nothing is being captured. */
struct journal_control *journal_control(void);
bool journal_is_on_cpu(void);
/* Where the journals are, once journal_control() has found it. */
const char *journal_folder(void);
void journal_lock(void);
void journal_unlock(void);

/* Zeroed memory, or NULL after marking the capture as failed. */
void *journal_allocate(size_t count, size_t size);
char *journal_strdup(const char *text);

/* Whether the object that owns *mark has yet to be announced; a fork starts a new journal. */
bool journal_is_news(unsigned *mark);
uint64_t journal_new_id(void);

struct blob {
	uint64_t offset;
	struct span bytes; /* the journal's copy, valid for ever, after a fork too */
};

/* Equal bytes are stored once. Absent bytes give an offset of 0. */
struct blob journal_blob(struct span bytes);

/* What is kept of data that the host gives the device; see "contents" in journal_format.h. */
struct contents {
	uint64_t whole, sample, checksum;
};

/* Within the limits on such data. */
struct contents journal_contents(struct span bytes);

/* One event is built at a time; blobs may be stored meanwhile. */
void event_begin(enum event_kind kind);
void event_number(uint64_t number);
void event_bytes(struct span bytes);
void event_text(const char *text);
void event_contents(struct contents contents);
void event_end(void);

/* Precedes an event that belongs to a schedule: notes which one the environment now names. */
void journal_note_context(void);
/* The test or schedule that is running, or "". */
const char *journal_schedule_name(void);
/* For a test that the environment does not name; "" when it ends. */
void journal_name_test(const char *name);
void journal_gap(const char *words);
void journal_advise(const char *words);
/* Says whether the process is ending of its own accord. Needs no lock. */
void journal_mark_ended(bool ended);

#endif
