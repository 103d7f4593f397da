/* origin.h - a line of a file. */
#ifndef KREPLAY_CAPTURE_ORIGIN_H
#define KREPLAY_CAPTURE_ORIGIN_H

struct origin {
	const char *file; /* NULL if unknown */
	unsigned line;    /* from 1; 0 if unknown */
};

#endif
