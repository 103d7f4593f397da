/* shortfall.h - why a kernel of a regenerated capture is not all that the generator would make. */
#ifndef KREPLAY_CAPTURE_SHORTFALL_H
#define KREPLAY_CAPTURE_SHORTFALL_H

#include <stdbool.h>

/* Each row: identifier, name in a capture, words if it has no others. */
#define SHORTFALLS(ROW)                                                                            \
	ROW(NONE, NULL, NULL)                                                                      \
	ROW(UNSIZED, "unsized", "the generator gave no launch sizes")                              \
	ROW(NO_INPUT, "no-input", "no `input` was recorded")                                       \
	ROW(STOPPED, "stopped", "replay stopped early")                                            \
	ROW(REFUSED, "refused", "the generator refused its input")                                 \
	ROW(TIMED_OUT, "timeout", "the generator did not answer")                                  \
	ROW(CRASHED, "crash", "the generator crashed")

#define SHORTFALL_ENUM(id, ...) SHORTFALL_##id,
enum shortfall_kind { SHORTFALLS(SHORTFALL_ENUM) SHORTFALL_COUNT };

struct shortfall {
	enum shortfall_kind kind;
	const char *message, *log; /* each may be NULL */
};

struct shortfall_info {
	const char *name, *words;
};

extern const struct shortfall_info shortfalls[SHORTFALL_COUNT];

/* Whether the kernel's text is still base's, and so says nothing about head. */
static inline bool shortfall_is_stale(enum shortfall_kind kind)
{
	return kind >= SHORTFALL_NO_INPUT;
}

static inline bool shortfall_is_failure(enum shortfall_kind kind)
{
	return kind >= SHORTFALL_REFUSED;
}

static inline const char *shortfall_words(const struct shortfall *shortfall)
{
	return shortfall->message ? shortfall->message : shortfalls[shortfall->kind].words;
}

#endif
