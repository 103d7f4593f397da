/* signature.h - what a kernel's source and PTX tell of its parameters.
 *
 * These are good guesses, not proofs. They choose dtypes and names, and never reach a capture as
 * an `access`.
 */
#ifndef KREPLAY_RECORDER_SIGNATURE_H
#define KREPLAY_RECORDER_SIGNATURE_H

#include "capture/capture.h"

/* Eight bytes of a parameter that may be a pointer. */
struct slot {
	size_t param, at;
	enum dtype points_to;
	enum access access;
	bool is_pointer;
};

struct parameter {
	enum dtype scalar;  /* DTYPE_BYTES if unknown */
	size_t struct_size; /* 0 unless the PTX declares it as an array of bytes */
	bool *loaded;       /* of a struct: the bytes that the kernel reads; NULL for all */
};

enum { MAX_SLOTS = 64 };

struct signature {
	struct parameter *params;
	size_t param_count; /* 0 if nothing is known */
	struct slot *slots;
	size_t slot_count;
	const char *unreplayable; /* or NULL: the feature that no replay can supply */
};

/* `entry` is as image_ptx_entry() gives it. */
void signature_read_ptx(struct signature *signature, struct span entry, struct arena *arena);
/* Afterwards: adds what the CUDA declaration of the entry `symbol` says in plain types. */
void signature_read_source(struct signature *signature, struct span source, const char *symbol);

/* Never NULL; a slot that nothing is known of is BYTES, and read and written. */
const struct slot *signature_slot(const struct signature *signature, size_t param, size_t at);

#endif
