/* fragment.h - matrices that are spread over the registers of a warp.
 *
 * The lanes form eight groups of four. A group holds a row of A or C, or a column of B; its four
 * lanes hold neighbouring registers' worth of elements. Further registers go down A by eight rows
 * and then across, down B, and likewise over C, of which a lane holds two neighbours at a time.
 *
 * That is the layout which PTX defines for mma. It leaves wmma's open, so that uses the same.
 */
#ifndef KREPLAY_CPU_OPS_FRAGMENT_H
#define KREPLAY_CPU_OPS_FRAGMENT_H

#include "cpu/run/machine.h"

enum { MOST_FRAGMENT_REGISTERS = 8 };

struct fragment {
	enum type type;
	unsigned rows, columns; /* B is held transposed: n rows of k */
	unsigned run;           /* neighbouring elements that a lane holds */
	unsigned per_register;
	unsigned registers; /* that hold distinct elements */
};

static inline struct fragment fragment_of(enum type type, unsigned rows, unsigned columns,
					  bool accumulates)
{
	unsigned per_register = type_bits(type) < 32 ? 32 / type_bits(type) : 1;
	return (struct fragment){ type,         rows,
				  columns,      accumulates ? 2 : per_register,
				  per_register, rows * columns / LANES / per_register };
}

static inline bool fragment_is_valid(struct fragment fragment)
{
	return fragment.registers && fragment.registers <= MOST_FRAGMENT_REGISTERS &&
	       fragment.columns % (4 * fragment.run) == 0;
}

struct cell {
	unsigned row, column;
};

/* Where a lane's `index`-th element belongs. */
static inline struct cell fragment_cell(const struct fragment *fragment, unsigned lane,
					unsigned index)
{
	unsigned tile = index / fragment->run, tiles_down = fragment->rows / 8;
	return (struct cell){ tile % tiles_down * 8 + lane / 4,
			      (tile / tiles_down * 4 + lane % 4) * fragment->run +
				      index % fragment->run };
}

static inline void require_whole_warp(struct warp *warp, const struct instruction *ins)
{
	if (warp->active != ALL_LANES)
		fault(warp, ins, first_lane(warp->active), CUDA_ERROR_LAUNCH_FAILED,
		      "a warp-wide instruction is not reached by all of its threads: lanes 0x%08x are missing",
		      ~warp->active);
}

#endif
