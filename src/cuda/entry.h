/* entry.h - one kernel of a compiled module, as read from its cubin and its PTX. */
#ifndef KREPLAY_CUDA_ENTRY_H
#define KREPLAY_CUDA_ENTRY_H

#include "capture/capture.h"
#include "cuda/resources.h"

enum param_class { PARAM_ANY, PARAM_INTEGER, PARAM_FLOAT };

struct param {
	uint32_t size;
	enum param_class class;
	enum access access; /* what the kernel may do through pointers in it; 0 is nothing */
};

struct entry {
	const char *symbol;
	bool launchable;                 /* false for a device function with code of its own */
	bool has_code;                   /* `fingerprint` and `resources` are set */
	struct digest fingerprint;       /* equal for entries that mean the same; see cubin.c */
	const struct code_summary *code; /* binary/summary.h; NULL unless it came from a cubin */
	struct resources resources;
	struct param *params;
	size_t param_count;
	bool spares_globals; /* proven never to write a variable of its module */
};

struct entries {
	struct entry *items;
	size_t count, capacity;
	const struct cubin_variables *variables; /* of the cubin that was read last, or NULL */
};

/* NULL if there is none. */
static inline struct entry *entries_find(const struct entries *entries, struct span symbol)
{
	VEC_EACH (entry, *entries)
		if (span_is(symbol, entry->symbol))
			return entry;
	return NULL;
}

#endif
