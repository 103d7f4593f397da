#include "cpu/run/tensor_map.h"

#include <string.h>

enum { STRIDE_UNIT_BITS = 4, F32_FLUSHING = 8, TF32_FLUSHING = 12 };

/* In bits. A count is stored less one. */
static const struct place {
	uint16_t start, width;
	bool is_count;
} places[] = {
	[FIELD_ADDRESS] = { 0, 64, false },  [FIELD_LAST_DIMENSION] = { 68, 3, false },
	[FIELD_TYPE] = { 71, 4, false },     [FIELD_INTERLEAVE] = { 75, 2, false },
	[FIELD_SWIZZLE] = { 77, 2, false },  [FIELD_FILLS_NAN] = { 79, 1, false },
	[FIELD_SIZE] = { 256, 32, true },    [FIELD_STRIDE] = { 96, 32, false },
	[FIELD_BOX] = { 440, 8, true },      [FIELD_STEP] = { 416, 3, true },
	[FIELD_IS_IM2COL] = { 64, 1, false }, [FIELD_PIXELS] = { 512, 16, false }, [FIELD_LOWER] = { 528, 16, false },
	[FIELD_UPPER] = { 608, 16, false },
}, stride_top = { 224, 4, false };

static uint64_t get_bits(const uint8_t *map, struct place place, unsigned dimension)
{
	unsigned start = place.start + dimension * place.width;
	uint64_t word;
	memcpy(&word, map + start / 8, sizeof(word));
	return (word >> start % 8 & low_bits(place.width)) + place.is_count;
}

static void set_bits(uint8_t *map, struct place place, unsigned dimension, uint64_t value)
{
	unsigned start = place.start + dimension * place.width;
	uint64_t word, mask = low_bits(place.width) << start % 8;
	memcpy(&word, map + start / 8, sizeof(word));
	word = (word & ~mask) | ((value - place.is_count) << start % 8 & mask);
	memcpy(map + start / 8, &word, sizeof(word));
}

uint64_t tensor_map_get(const uint8_t *map, enum tensor_field field, unsigned dimension)
{
	uint64_t value = get_bits(map, places[field], dimension);
	if (field != FIELD_STRIDE)
		return value;
	return (value | get_bits(map, stride_top, dimension) << 32) << STRIDE_UNIT_BITS;
}

void tensor_map_set(uint8_t *map, enum tensor_field field, unsigned dimension, uint64_t value)
{
	if (field == FIELD_STRIDE) {
		value >>= STRIDE_UNIT_BITS;
		set_bits(map, stride_top, dimension, value >> 32);
	}
	set_bits(map, places[field], dimension, value);
}

enum type tensor_element_type(uint64_t number)
{
	static const enum type types[] = { TYPE_U8,   TYPE_U16,  TYPE_U32, TYPE_S32, TYPE_U64,
					   TYPE_S64,  TYPE_F16,  TYPE_F32, TYPE_F32, TYPE_F64,
					   TYPE_BF16, TYPE_TF32, TYPE_TF32 };
	return number < sizeof(types) / sizeof(types[0]) ? types[number] : TYPE_NONE;
}

bool tensor_element_flushes(uint64_t number)
{
	return number == F32_FLUSHING || number == TF32_FLUSHING;
}
