/* opcodes.h - what an instruction's name tells of its effect on memory and on pointers. */
#ifndef KREPLAY_PTX_OPCODES_H
#define KREPLAY_PTX_OPCODES_H

#include "capture/capture.h"
#include "ptx/types.h"

enum {
	OPCODE_OFFSETS = 1,  /* given a pointer, its result points into the same buffer */
	OPCODE_MOVES = 2,    /* its result is one of its operands, unchanged */
	OPCODE_COMPARES = 4, /* its result cannot hold an address */
	OPCODE_PACKED = 8,   /* the last of its types is not that of its operands */
	OPCODE_CALLS = 16,
	OPCODE_CASTS = 32,      /* between a state space's addresses and generic ones */
	OPCODE_HINTS = 64,      /* it only warms a cache */
	OPCODE_COPIES = 128,    /* it writes only through its first address, and reads the others */
	OPCODE_USES_MAP = 256,  /* its address in global memory is that of a tensor map */
	OPCODE_MAKES_MAP = 512, /* it writes a tensor map there, or publishes one */
};

struct opcode {
	const char *name;   /* with any modifiers that set it apart */
	enum access access; /* through each of its addresses */
	unsigned flags;
	const char *needs; /* or NULL: what it reaches through a handle */
};

struct mnemonic {
	const struct opcode *opcode;
	enum dtype first, last; /* its first and last types; BYTES for any but a float */
	size_t element;         /* bytes of the last type */
	bool makes_fp8;
	bool is_param, is_global;
	bool off_buffers[2]; /* its first, and its second address is in neither .global nor generic
			      */
};

/* BYTES for any but a float; DTYPE_COUNT for a float that captures have no name for. */
enum dtype type_dtype(enum type type);

/* An opcode that the table lacks reads and writes all that it addresses. */
struct mnemonic mnemonic_read(struct span text);

#endif
