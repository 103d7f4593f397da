/* changed_entry.h - one entry of a loose file that changed, came or went. */
#ifndef KREPLAY_FINDING_CHANGED_ENTRY_H
#define KREPLAY_FINDING_CHANGED_ENTRY_H

#include "capture/origin.h"
#include "cuda/resources.h"

struct changed_entry {
	const char *name; /* demangled */
	const char *symbol, *message;
	const struct resources *base, *head; /* NULL on the side that lacks it */
	bool gains_fp64;
	struct origin source; /* where head has -lineinfo; the path is the compiler's */
};

#endif
