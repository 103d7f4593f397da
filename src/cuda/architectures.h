/* architectures.h - the limits in which compute capabilities differ.
 *
 * The figures are those of the CUDA programming guide and of cuda_occupancy.h.
 */
#ifndef KREPLAY_CUDA_ARCHITECTURES_H
#define KREPLAY_CUDA_ARCHITECTURES_H

#include <stddef.h>

struct architecture {
	unsigned version;       /* 80 for sm_80 */
	unsigned warps, blocks; /* that one multiprocessor holds */
	unsigned shared_kib;    /* of one multiprocessor */
	unsigned shared_unit;   /* a block's shared bytes are rounded up to this */
	unsigned reserved;      /* shared bytes that the driver takes for each block */
	unsigned opt_in_kib;    /* the most shared memory that a block may ask for */
	unsigned cluster;       /* the most blocks of a cluster, once opted in; 0 if it has none */
};

/* The row of this version or, if there is none, of the nearest earlier one. */
static inline const struct architecture *architecture_nearest(unsigned long version)
{
	static const struct architecture rows[] = {
		{ 50, 64, 32, 64, 256, 0, 48, 0 },        { 52, 64, 32, 96, 256, 0, 48, 0 },
		{ 60, 64, 32, 64, 256, 0, 48, 0 },        { 61, 64, 32, 96, 256, 0, 48, 0 },
		{ 70, 64, 32, 96, 256, 0, 96, 0 },        { 75, 32, 16, 64, 256, 0, 64, 0 },
		{ 80, 64, 32, 164, 128, 1024, 163, 0 },   { 86, 48, 16, 100, 128, 1024, 99, 0 },
		{ 87, 48, 16, 164, 128, 1024, 163, 0 },   { 89, 48, 24, 100, 128, 1024, 99, 0 },
		{ 90, 64, 32, 228, 128, 1024, 227, 16 },  { 100, 64, 32, 228, 128, 1024, 227, 16 },
		{ 103, 64, 32, 228, 128, 1024, 227, 16 }, { 110, 48, 24, 228, 128, 1024, 227, 8 },
		{ 120, 48, 24, 100, 128, 1024, 99, 8 },   { 121, 48, 24, 100, 128, 1024, 99, 8 },
	};
	size_t i = sizeof rows / sizeof rows[0] - 1;

	while (i && rows[i].version > version)
		i--;
	return &rows[i];
}

#endif
