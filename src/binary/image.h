/* image.h - what a program hands to cuModuleLoadData: PTX, a cubin or a fat binary.
 *
 * Shared by kreplay and the hook, so it uses the C library alone. Functions that
 * take a span stay inside it, whatever it holds.
 */
#ifndef KREPLAY_BINARY_IMAGE_H
#define KREPLAY_BINARY_IMAGE_H

#include "ptx/scan.h"

enum image_kind { IMAGE_PTX, IMAGE_CUBIN, IMAGE_FATBIN };

enum { IMAGE_MAX_PARAMS = 4096 };

enum image_kind image_kind(struct span image);
/* The driver is given no size, so this reads it from the image itself. PTX loses its NUL. */
struct span image_measure(const void *image);
/* 80 for sm_80; 0 if the PTX or cubin does not say. */
unsigned image_arch(struct span image);

/* Steps through the entries of PTX or a cubin. *cursor starts at 0. */
bool image_next_entry(struct span image, size_t *cursor, struct span *name);
/* Fills params[IMAGE_MAX_PARAMS] from PTX or a cubin. Returns the count, or -1 if it is unknown. */
int image_params(struct span image, const char *entry, struct image_param *params);

/* ZSTD_decompress, which fat binaries may need. */
typedef size_t image_zstd_fn(void *to, size_t room, const void *from, size_t size);

/* Takes the PTX out of a fat binary or of a cubin built with -lineinfo, or a cubin out of a fat
 * binary: the newest that `arch` can run. The result ends in a NUL that its size leaves out, and
 * the caller frees its data. Absent if there is none. `zstd` may be NULL. */
struct span image_extract(struct span image, enum image_kind wanted, unsigned arch,
			  image_zstd_fn *zstd);

#endif
