/* warpgroup.h - the operands of a wgmma, which four warps execute together.
 *
 * It computes D = A * B + D, where A has 64 rows and B has n columns. Each row of A and each column
 * of B is 32 bytes long, whatever its type. A warp holds 16 rows of D, laid out as for mma.
 */
#ifndef KREPLAY_CPU_OPS_WARPGROUP_H
#define KREPLAY_CPU_OPS_WARPGROUP_H

#include "cpu/run/machine.h"

enum { PRODUCT_ROWS = 64, MOST_PRODUCT_COLUMNS = 256, DEPTH_BYTES = 32 };

/* Bands of eight rows of A, or columns of B, one after the other. A band is stored row by row or,
 * if it is transposed, with the eight elements of each k side by side. */
struct factor {
	_Alignas(64) uint8_t bytes[MOST_PRODUCT_COLUMNS * DEPTH_BYTES];
	bool is_transposed;
};

struct product {
	struct factor a, b;
	bool is_negated, accumulates;
	struct warp *const *warps;
	const struct operand *sums, *results; /* the registers of D, to read and to write */
};

/* Fetches the factors, makes the checks, and leaves the wgmma pending. */
void warpgroup_issue(struct warp *warp, const struct instruction *ins, struct product *product);
/* A row's `prepare`. */
const char *warpgroup_check_form(struct instruction *ins);

#endif
