/* tensor_copy.c - bulk copies of a box of a tensor, and changes to the maps that describe them.
 *
 * In shared memory a box's rows lie one after the other, swizzled by their addresses. What lies
 * outside the tensor is filled in when it is loaded, and dropped when it is stored.
 *
 * The mode says which rows a box has. A tile has neighbouring ones. For im2col they are pixels,
 * taken line by line and image by image between the map's corners. A gather names four.
 */
#include "cpu/ops/bulk.h"
#include "cpu/ops/formats.h"
#include "cpu/ops/row.h"
#include "cpu/run/async_proxy.h"
#include "cpu/run/hazards.h"
#include "cpu/run/pending.h"
#include "cpu/run/tensor_map.h"

#include <string.h>

enum { ROWS_AHEAD = 8 };
enum { BOX_ALIGNMENT = 128, LONGEST_ROW = 256 * 8, LARGEST_BOX = 1 << SHARED_SHORT_BITS };
/* Repeated, this is a NaN in every format of 16 bits or more. */
static const uint8_t not_a_number[2] = { 0xf7, 0x7f };

enum mode { MODE_TILE, MODE_IM2COL, MODE_GATHER };
enum { GATHERED_ROWS = 4, BARRIER_OPERAND = 2, OFFSETS_OPERAND };

struct box {
	struct bulk_copy copy;
	uint64_t address; /* of the tensor */
	uint32_t shared;  /* the box's address */
	enum type type;
	enum mode mode;
	unsigned rank, swizzle, rows, row_bytes;
	bool fills_nan;
	struct {
		int64_t start, size, step, count;
		int64_t lower, end, offset; /* for im2col */
		uint64_t stride;
	} along[MOST_DIMENSIONS];
};

#define FAULT(copy, ...) fault((copy)->warp, (copy)->ins, (copy)->lane, __VA_ARGS__)

static struct target locate_map(const struct bulk_copy *copy, uint64_t address, enum space space,
				bool writes)
{
	return access_locate(
		copy->warp, copy->ins, copy->lane, address,
		(struct request){ space, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, writes });
}

static void check_layout(const struct box *box, const uint8_t *map)
{
	const struct bulk_copy *copy = &box->copy;
	unsigned width = box->swizzle ? (unsigned)PIECE_BYTES << box->swizzle : box->row_bytes;
	if (!box->type || tensor_map_get(map, FIELD_INTERLEAVE, 0))
		FAULT(copy, CUDA_ERROR_NOT_SUPPORTED,
		      "the CPU device does not support interleaved or packed tensors");
	if (box->row_bytes % PIECE_BYTES || box->row_bytes > width)
		FAULT(copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a tensor map has rows of %u bytes: they must be a multiple of %d, and no wider than its swizzle",
		      box->row_bytes, PIECE_BYTES);
	if (box->row_bytes < width)
		FAULT(copy, CUDA_ERROR_NOT_SUPPORTED,
		      "the CPU device does not support rows of %u bytes under a swizzle of %u",
		      box->row_bytes, width);
	if (box->along[0].start * (int64_t)box->along[0].stride % PIECE_BYTES)
		FAULT(copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a box starts at element %lld of a row, which is not a multiple of %d bytes",
		      (long long)box->along[0].start, PIECE_BYTES);
}

/* Returns the number of rows. A load names how far from each pixel it reads. */
static uint64_t read_pixels(struct box *box, const uint8_t *map, bool has_offsets)
{
	const struct instruction *ins = box->copy.ins;
	const struct operand *offset = ins->operands + ins->group[0] + ins->group[1] + 1;
	for (unsigned i = 1; i + 1 < box->rank; i++) {
		int64_t start = box->along[i].start,
			lower = (int16_t)tensor_map_get(map, FIELD_LOWER, i),
			end = box->along[i].size + (int16_t)tensor_map_get(map, FIELD_UPPER, i);
		if (start < lower || start >= end)
			FAULT(&box->copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
			      "an im2col copy starts at %lld, outside its tensor map's %lld to %lld",
			      (long long)start, (long long)lower, (long long)end - 1);
		box->along[i].lower = lower;
		box->along[i].end = end;
		if (has_offsets)
			box->along[i].offset =
				(uint16_t)operand_get(box->copy.warp, offset++, box->copy.lane);
	}
	return tensor_map_get(map, FIELD_PIXELS, 0);
}

static void check_mode(const struct box *box, const uint8_t *map, unsigned coordinates)
{
	unsigned rank = box->mode == MODE_GATHER ? 2 : coordinates;
	if (box->rank != rank)
		FAULT(&box->copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a copy has %u coordinates, but its tensor map has %u dimensions",
		      coordinates, box->rank);
	if ((box->mode == MODE_IM2COL) != tensor_map_get(map, FIELD_IS_IM2COL, 0) ||
	    (box->mode == MODE_GATHER && tensor_map_get(map, FIELD_BOX, 1) != 1))
		FAULT(&box->copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a tensor map was made for another mode of copying");
}

/* `tensor` is the operand with the map and the coordinates: 0 for a store, and 1 for a load. */
static struct box box_of(struct warp *warp, const struct instruction *ins, unsigned lane,
			 unsigned tensor)
{
	struct box box = { .copy = { warp, ins, lane, 0, BOX_ALIGNMENT, TYPE_NONE, false },
			   .mode = (enum mode)ins->offset[1] };
	struct target target =
		locate_map(&box.copy, bulk_operand(&box.copy, tensor), SPACE_GENERIC, false);
	const uint8_t *map = target.host;
	if (target.space == SPACE_SHARED || target.space == SPACE_LOCAL)
		FAULT(&box.copy, CUDA_ERROR_INVALID_ADDRESS_SPACE,
		      "a tensor map must lie in global or constant memory, or be a __grid_constant__ parameter");
	box.rank = (unsigned)tensor_map_get(map, FIELD_LAST_DIMENSION, 0) + 1;
	check_mode(&box, map, ins->group[tensor] - 1u);
	box.address = tensor_map_get(map, FIELD_ADDRESS, 0);
	box.shared = (uint32_t)bulk_operand(&box.copy, !tensor);
	box.type = tensor_element_type(tensor_map_get(map, FIELD_TYPE, 0));
	box.copy.flushes = tensor_element_flushes(tensor_map_get(map, FIELD_TYPE, 0));
	box.swizzle = (unsigned)tensor_map_get(map, FIELD_SWIZZLE, 0);
	box.fills_nan = tensor_map_get(map, FIELD_FILLS_NAN, 0) && type_is_float(box.type);
	uint64_t element = type_bits(box.type) / 8, rows = 1;
	for (unsigned i = 0; i < box.rank; i++) {
		int64_t step = i ? (int64_t)tensor_map_get(map, FIELD_STEP, i) : 1;
		box.along[i].start =
			(int64_t)operand_get(warp, &ins->operands[tensor + 1 + i], lane);
		box.along[i].size = (int64_t)tensor_map_get(map, FIELD_SIZE, i);
		box.along[i].step = step;
		box.along[i].count = ((int64_t)tensor_map_get(map, FIELD_BOX, i) + step - 1) / step;
		box.along[i].stride = i ? tensor_map_get(map, FIELD_STRIDE, i - 1) : element;
		rows *= i ? (uint64_t)box.along[i].count : 1;
	}
	if (box.mode == MODE_IM2COL)
		rows *= read_pixels(&box, map, tensor);
	if (box.mode == MODE_GATHER) {
		rows *= GATHERED_ROWS;
		for (unsigned i = 2; i <= GATHERED_ROWS; i++)
			box.along[i].start =
				(int64_t)operand_get(warp, &ins->operands[tensor + 1 + i], lane);
	}
	box.row_bytes = (unsigned)((uint64_t)box.along[0].count * element);
	check_layout(&box, map);
	uint64_t bytes = rows * box.row_bytes;
	if (!bytes || bytes > LARGEST_BOX)
		FAULT(&box.copy, CUDA_ERROR_ILLEGAL_ADDRESS,
		      "a box of %llu bytes does not fit in shared memory",
		      (unsigned long long)bytes);
	box.rows = (unsigned)rows;
	box.copy.size = (uint32_t)bytes;
	return box;
}

/* The bytes of a box's row that lie inside the tensor. */
struct run {
	uint64_t address;
	uint32_t start, size;
};

/* A row's coordinate along one dimension. *row becomes its number along the further ones. */
static int64_t coordinate_of(const struct box *box, unsigned i, uint32_t *row)
{
	int64_t start = box->along[i].start, step = box->along[i].step, number = *row;
	if (box->mode == MODE_TILE) {
		uint32_t count = (uint32_t)box->along[i].count, within = *row % count;
		*row /= count;
		return start + within * step;
	}
	if (box->mode == MODE_GATHER)
		return box->along[1 + number].start;
	if (i + 1 == box->rank)
		return start + number * step;
	int64_t in_first = (box->along[i].end - start + step - 1) / step,
		in_others = (box->along[i].end - box->along[i].lower + step - 1) / step;
	*row = 0;
	if (number >= in_first) {
		*row = (uint32_t)(1 + (number - in_first) / in_others);
		number = (number - in_first) % in_others;
		start = box->along[i].lower;
	}
	return start + number * step + box->along[i].offset;
}

static struct run run_of(const struct box *box, uint32_t row)
{
	int64_t first = MAX_OF(box->along[0].start, 0),
		end = MIN_OF(box->along[0].start + box->along[0].count, box->along[0].size);
	uint64_t element = box->along[0].stride, address = box->address + (uint64_t)first * element;
	for (unsigned i = 1; i < box->rank; i++) {
		int64_t at = coordinate_of(box, i, &row);
		if (at < 0 || at >= box->along[i].size)
			return (struct run){ 0 };
		address += (uint64_t)at * box->along[i].stride;
	}
	if (first >= end)
		return (struct run){ 0 };
	uint32_t size = (uint32_t)((uint64_t)(end - first) * element);
	return (struct run){ address, (uint32_t)((uint64_t)(first - box->along[0].start) * element),
			     size };
}

static uint32_t place_of(const struct box *box, uint32_t offset)
{
	return swizzled(box->shared + offset, box->swizzle) - box->shared;
}

/* A map of tf32 rounds what it loads. */
static void round_to_tf32(const struct box *box, uint8_t *bytes, uint32_t size)
{
	for (uint32_t at = 0, bits; at < size; at += sizeof(bits)) {
		memcpy(&bits, bytes + at, sizeof(bits));
		bits = (uint32_t)format_write(TYPE_TF32,
					      format_read(TYPE_F32, bits, box->copy.flushes),
					      ROUND_NEAREST, 0);
		memcpy(bytes + at, &bits, sizeof(bits));
	}
}

static void load_row(const struct box *box, uint32_t number, uint8_t *to)
{
	uint8_t row[LONGEST_ROW];
	struct run run = run_of(box, number);
	const uint8_t *from = run.size ? bulk_load_global(&box->copy, run.address, run.size) : row;
	/* The rows of a box lie too far apart for the processor to look ahead by itself. */
	for (uint32_t at = 0; at < run.size; at += 64)
		__builtin_prefetch(
			(const void *)((uintptr_t)from + ROWS_AHEAD * box->along[1].stride + at));
	if (run.size < box->row_bytes || box->type == TYPE_TF32) {
		for (unsigned i = 0; i < box->row_bytes; i++)
			row[i] = box->fills_nan ? not_a_number[i % 2] : 0;
		if (run.size)
			memcpy(row + run.start, from, run.size);
		if (box->type == TYPE_TF32)
			round_to_tf32(box, row + run.start, run.size);
		from = row;
	}
	for (uint32_t at = 0; at < box->row_bytes; at += PIECE_BYTES)
		memcpy(to + place_of(box, number * box->row_bytes + at), from + at, PIECE_BYTES);
}

static void load_box(struct warp *warp, const struct instruction *ins)
{
	struct pending *pending = pending_of(warp->block);
	EACH_LANE (lane, warp->active) {
		struct box box = box_of(warp, ins, lane, 1);
		if (box.shared % BOX_ALIGNMENT)
			FAULT(&box.copy, CUDA_ERROR_MISALIGNED_ADDRESS,
			      "a box in shared memory must start at a multiple of %d bytes",
			      BOX_ALIGNMENT);
		if (pending->box_capacity < box.copy.size)
			pending->box = xreallocarray(pending->box,
						     pending->box_capacity = box.copy.size, 1);
		for (uint32_t row = 0; row < box.rows; row++)
			load_row(&box, row, pending->box);
		bulk_deliver(&box.copy, pending->box, BARRIER_OPERAND,
			     OFFSETS_OPERAND + (box.mode == MODE_IM2COL));
	}
}

static void store_box(struct warp *warp, const struct instruction *ins)
{
	EACH_LANE (lane, warp->active) {
		struct box box = box_of(warp, ins, lane, 0);
		for (unsigned i = 0; i + 1 < ins->group[0]; i++)
			if (box.along[i].start < 0)
				FAULT(&box.copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
				      "a box cannot be stored at the negative coordinate %lld",
				      (long long)box.along[i].start);
		if (ins->form.row->flags & ROW_ATOMIC)
			box.copy.reduced = box.type == TYPE_TF32 ? TYPE_F32 : box.type;
		const uint8_t *from = bulk_send(&box.copy);
		for (uint32_t number = 0; number < box.rows; number++) {
			uint8_t row[LONGEST_ROW];
			struct run run = run_of(&box, number);
			for (uint32_t at = 0; at < run.size; at += PIECE_BYTES)
				memcpy(row + at, from + place_of(&box, number * box.row_bytes + at),
				       PIECE_BYTES);
			if (run.size)
				bulk_store_global(&box.copy, run.address, row, run.size);
		}
	}
}

/* The mode is kept in place of a second offset. */
static const char *find_mode(struct instruction *ins)
{
	const char *mnemonic = ins->source->mnemonic, *word = strstr(mnemonic, "d.");
	while (word && (word[-1] < '1' || word[-1] > '5'))
		word = strstr(word + 1, "d.");
	int rank = word ? word[-1] - '0' : 0,
	    coordinates = MAX_OF(ins->group[0], ins->group[1]) - 1;
	if (strstr(mnemonic, ".tile::")) {
		ins->offset[1] = MODE_GATHER;
		return rank == 2 && coordinates == 1 + GATHERED_ROWS
			       ? NULL
			       : "it needs a column and four rows of a matrix";
	}
	if (strstr(mnemonic, ".im2col")) {
		ins->offset[1] = MODE_IM2COL;
		if (rank < 3 ||
		    (ins->group[BARRIER_OPERAND] && ins->group[OFFSETS_OPERAND] != rank - 2))
			return "it needs three dimensions or more, and an offset for all but two";
	}
	return rank && coordinates == rank ? NULL : "it needs one coordinate for each dimension";
}

#define TENSOR " async bulk tensor 1d|2d|3d|4d|5d HINT? "
#define LOAD "cp" TENSOR "SHARED global mbarrier::complete_tx::bytes cta_group::1? "
#define LOADS .run = load_box, .prepare = find_mode
#define STORES .run = store_box, .prepare = find_mode

ROW(tensor_load, MEMORY, LOAD "tile|tile::gather4?", "as tg as", LOADS);
ROW(tensor_multicast, MEMORY, LOAD "tile|tile::gather4? multicast::cluster", "as tg as s*", LOADS);
ROW(pixels_load, MEMORY, LOAD "im2col", "as tg as S*", LOADS);
ROW(pixels_multicast, MEMORY, LOAD "im2col multicast::cluster", "as tg as S* s*", LOADS);
ROW(tensor_store, MEMORY,
    "cp" TENSOR "global SHARED tile|tile::scatter4|im2col_no_offs? bulk_group", "tg as",
    .flags = ROW_STORES, STORES);
ROW(tensor_reduce, MEMORY,
    "cp reduce" TENSOR "global SHARED add|min|max|inc|dec|BOOL tile|im2col_no_offs? bulk_group",
    "tg as", .flags = ROW_ACCESSES | ROW_STORES | ROW_ATOMIC, STORES);

/* The field is kept in place of a second offset. */
static const char *find_field(struct instruction *ins)
{
	static const char *const names[] = {
		[FIELD_ADDRESS] = ".global_address",
		[FIELD_LAST_DIMENSION] = ".rank",
		[FIELD_TYPE] = ".elemtype",
		[FIELD_INTERLEAVE] = ".interleave_layout",
		[FIELD_SWIZZLE] = ".swizzle_mode",
		[FIELD_FILLS_NAN] = ".fill_mode",
		[FIELD_SIZE] = ".global_dim",
		[FIELD_STRIDE] = ".global_stride",
		[FIELD_BOX] = ".box_dim",
		[FIELD_STEP] = ".element_stride",
	};
	while (!names[ins->offset[1]] || !strstr(ins->source->mnemonic, names[ins->offset[1]]))
		ins->offset[1]++;
	return (ins->offset[1] >= FIELD_SIZE) == ins->group[1]
		       ? NULL
		       : "it has the wrong number of operands for its field";
}

WARPWIDE(tensormap_replace, MEMORY,
	 "tensormap replace tile global_address|rank|elemtype|interleave_layout|swizzle_mode|"
	 "fill_mode|global_dim|global_stride|box_dim|element_stride global|SHARED? b1024 b32|b64",
	 "m0 sw? s0", .prepare = find_field)
{
	enum tensor_field field = (enum tensor_field)ins->offset[1];
	EACH_LANE (lane, warp->active) {
		const struct bulk_copy copy = { .warp = warp, .ins = ins, .lane = lane };
		struct target word = locate_map(&copy, access_address(warp, ins, 0, 0, lane),
						ins->form.space, true);
		uint32_t dimension = slot_at(warp, ins->op[1])[lane];
		if (dimension >= MOST_DIMENSIONS - (field == FIELD_STRIDE))
			FAULT(&copy, CUDA_ERROR_ILLEGAL_INSTRUCTION,
			      "a tensor map has no such field for dimension %u", dimension);
		uint8_t map[TENSOR_MAP_BYTES];
		memcpy(map, word.host, sizeof(map));
		tensor_map_set(map, field, dimension, operand_get(warp, &ins->operands[2], lane));
		for (unsigned at = 0; at < sizeof(map); at += 4, word.host += 4, word.address += 4)
			if (memcmp(map + at, word.host, 4) != 0)
				access_write(warp, ins, lane, &word, map + at, 4);
	}
}

WARPWIDE(tensormap_copy, MEMORY,
	 "tensormap cp_fenceproxy global SHARED tensormap::generic release SCOPE sync aligned",
	 "ag as sw", .flags = ROW_ACCESSES | ROW_STORES, .ends = END_MEET)
{
	const struct bulk_copy copy = { .warp = warp,
					.ins = ins,
					.lane = first_lane(warp->active) };
	struct target from = locate_map(&copy, bulk_operand(&copy, 1), SPACE_SHARED, false);
	uint8_t map[TENSOR_MAP_BYTES];
	hazards_sync_warp(warp);
	memcpy(map, from.host, sizeof(map));
	access_read(warp, ins, copy.lane, &from, map, TILED_MAP_BYTES);
	bulk_store_global(&copy, bulk_operand(&copy, 0), map, sizeof(map));
	hazards_sync_warp(warp);
}
