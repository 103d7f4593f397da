/* origin.h - a line of a file. */
#ifndef KREPLAY_CAPTURE_ORIGIN_H
#define KREPLAY_CAPTURE_ORIGIN_H

#include "base/error.h"

struct origin {
	const char *file; /* NULL if unknown */
	unsigned line;    /* from 1; 0 if unknown */
};

static inline void error_locate(struct error *error, struct origin place)
{
	if (place.line)
		error_prepend(error, "%s:%u: ", place.file, place.line);
	else
		error_prepend(error, "%s: ", place.file);
}

/* error_set(), with the place before the message. */
#define error_at(error, place, ...)                                                                \
	(error_format(error, __VA_ARGS__), error_locate(error, place), false)

#endif
