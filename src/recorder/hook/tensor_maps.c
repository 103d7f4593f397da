#include "recorder/hook/tensor_maps.h"

#include <search.h>
#include <stdlib.h>

#include "recorder/hook/driver.h"

/* A table of maps is small. Looking through every large tensor would slow the program. */
enum { LARGEST_TABLE = 1 << 20 };

static void *encoded; /* a tsearch tree of struct encoded_map */
static struct stored_map *stored;

static int map_order(const void *left, const void *right)
{
	return memcmp(left, right, TENSOR_MAP_BYTES);
}

static void take_words(struct encoded_map *map, const void *bytes)
{
	memcpy(map->words, bytes, sizeof map->words);
	map->words[1] &= ~TENSOR_MAP_WORKAROUND_BIT;
}

const struct encoded_map *tensor_maps_find(struct span bytes, size_t at)
{
	struct encoded_map key;

	if (!encoded || at + TENSOR_MAP_BYTES > bytes.size)
		return NULL;
	take_words(&key, bytes.data + at);
	struct encoded_map **found = tfind(&key, &encoded, map_order);

	return found ? *found : NULL;
}

static void remember(const void *bytes, const void *address, const struct tensor_map *arguments)
{
	struct encoded_map *map = tensor_maps_find((struct span){ bytes, TENSOR_MAP_BYTES }, 0)
					  ? NULL
					  : journal_allocate(1, sizeof *map);

	if (!map)
		return;
	*map = (struct encoded_map){ .address = (uintptr_t)address, .arguments = *arguments };
	take_words(map, bytes);
	tsearch(map, &encoded, map_order);
}

#define WIDEN(to, from, count)                                                                     \
	for (size_t i = 0; i < (count) && i < TENSOR_MAP_MOST_RANK; i++)                           \
	(to)[i] = (int64_t)(from)[i]

/* Declares `arguments`, from the parameters that the three calls share. */
#define TAKE_ARGUMENTS(...)                                                                        \
	struct tensor_map arguments = { .dtype = type,                                             \
					.rank = rank,                                              \
					.interleave = interleave,                                  \
					.swizzle = swizzle,                                        \
					.l2_promotion = promotion,                                 \
					.fill = fill,                                              \
					__VA_ARGS__ };                                             \
	WIDEN(arguments.sizes, sizes, rank);                                                       \
	WIDEN(arguments.strides, strides, rank - 1);                                               \
	WIDEN(arguments.element_strides, steps, rank)

static void note_tiled(CALL_PARAMS(cuTensorMapEncodeTiled))
{
	TAKE_ARGUMENTS(.mode = MAP_TILED);
	WIDEN(arguments.box, box, rank);
	remember(map, address, &arguments);
}

static void note_im2col(CALL_PARAMS(cuTensorMapEncodeIm2col))
{
	TAKE_ARGUMENTS(.mode = MAP_IM2COL, .channels = channels, .pixels = pixels);
	WIDEN(arguments.lower, lower, rank - 2);
	WIDEN(arguments.upper, upper, rank - 2);
	remember(map, address, &arguments);
}

static void note_wide(CALL_PARAMS(cuTensorMapEncodeIm2colWide))
{
	TAKE_ARGUMENTS(.mode = MAP_IM2COL_W + mode, .channels = channels, .pixels = pixels,
		       .lower = { lower }, .upper = { upper });
	remember(map, address, &arguments);
}

HOOK_AFTER(cuTensorMapEncodeTiled, note_tiled(CALL_ARGS(cuTensorMapEncodeTiled)))
HOOK_AFTER(cuTensorMapEncodeIm2col, note_im2col(CALL_ARGS(cuTensorMapEncodeIm2col)))
HOOK_AFTER(cuTensorMapEncodeIm2colWide, note_wide(CALL_ARGS(cuTensorMapEncodeIm2colWide)))

HOOK(cuTensorMapReplaceAddress)
{
	journal_lock();
	const struct encoded_map *old =
		tensor_maps_find((struct span){ map, map ? TENSOR_MAP_BYTES : 0 }, 0);

	journal_unlock();
	int result = real(map, address);

	if (old && driver_enter_work(real, result, CU_STREAM_LEGACY)) {
		remember(map, address, &old->arguments);
		journal_unlock();
	}
	return result;
}

void tensor_maps_forget(uint64_t start, uint64_t size)
{
	for (struct stored_map **link = &stored, *one; (one = *link);) {
		if (one->at < start + size && start < one->at + TENSOR_MAP_BYTES) {
			*link = one->next;
			free(one);
		} else {
			link = &one->next;
		}
	}
}

static void store(uint64_t at, const struct encoded_map *map)
{
	struct stored_map **end = &stored;

	while (*end)
		end = &(*end)->next;
	if ((*end = journal_allocate(1, sizeof **end)))
		**end = (struct stored_map){ at, map, NULL };
}

char *tensor_maps_write(uint64_t to, struct span bytes)
{
	char *cleared = NULL;

	if (!encoded)
		return NULL;
	tensor_maps_forget(to, bytes.size);
	if (!bytes.data || bytes.size > LARGEST_TABLE)
		return NULL;
	for (size_t at = -to % TENSOR_MAP_ALIGNMENT; at < bytes.size; at += TENSOR_MAP_ALIGNMENT) {
		const struct encoded_map *map = tensor_maps_find(bytes, at);

		if (map && !cleared && (cleared = journal_allocate(bytes.size, 1)))
			memcpy(cleared, bytes.data, bytes.size);
		if (map && cleared) {
			memset(cleared + at, 0, TENSOR_MAP_BYTES);
			store(to + at, map);
		}
	}
	return cleared;
}

/* The ends of a copy do not overlap, so the maps that it adds are not visited again. */
void tensor_maps_copy(uint64_t to, uint64_t from, uint64_t size)
{
	tensor_maps_forget(to, size);
	for (const struct stored_map *one = stored; one; one = one->next)
		if (one->at >= from && one->at + TENSOR_MAP_BYTES <= from + size &&
		    (one->at < to || one->at >= to + size))
			store(to + (one->at - from), one->map);
}

const struct stored_map *tensor_maps_stored(void)
{
	return stored;
}
