#include "capture/tensor_map.h"

#include <inttypes.h>

#include "base/strbuf.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define FIELD(member, extent, words)                                                               \
	{                                                                                          \
#member, offsetof(struct tensor_map, member), extent, words                        \
	}

static const char *const element_types[] = { "u8",        "u16",  "u32",      "i32", "u64",
					     "i64",       "f16",  "f32",      "f64", "bf16",
					     "f32_ftz",   "tf32", "tf32_ftz", "u4",  "u4_padded",
					     "u6_padded", NULL };

/* A field's count depends only on those before it. */
const struct tensor_map_field tensor_map_fields[] = {
	FIELD(mode, EXTENT_ONE, WORDS("tiled", "im2col", "im2col_w", "im2col_w128")),
	FIELD(dtype, EXTENT_ONE, element_types),
	FIELD(sizes, EXTENT_RANK, NULL),
	FIELD(strides, EXTENT_STRIDES, NULL),
	FIELD(box, EXTENT_BOX, NULL),
	FIELD(element_strides, EXTENT_RANK, NULL),
	FIELD(lower, EXTENT_CORNER, NULL),
	FIELD(upper, EXTENT_CORNER, NULL),
	FIELD(channels, EXTENT_PIXELS, NULL),
	FIELD(pixels, EXTENT_PIXELS, NULL),
	FIELD(interleave, EXTENT_ONE, WORDS("none", "16B", "32B")),
	FIELD(swizzle, EXTENT_ONE,
	      WORDS("none", "32B", "64B", "128B", "128B_atom_32B", "128B_atom_32B_flip_8B",
		    "128B_atom_64B")),
	FIELD(l2_promotion, EXTENT_ONE, WORDS("none", "64B", "128B", "256B")),
	FIELD(fill, EXTENT_ONE, WORDS("zero", "nan")),
	{ 0 },
};

size_t tensor_map_count(const struct tensor_map *map, const struct tensor_map_field *field)
{
	size_t rank = (size_t)map->rank;
	bool tiled = map->mode == MAP_TILED;

	switch (field->extent) {
	case EXTENT_RANK:
		return rank;
	case EXTENT_STRIDES:
		return rank - 1;
	case EXTENT_BOX:
		return tiled ? rank : 0;
	case EXTENT_CORNER:
		return tiled || rank < 3 ? 0 : map->mode == MAP_IM2COL ? rank - 2 : 1;
	case EXTENT_PIXELS:
		return !tiled;
	default:
		return 1;
	}
}

int64_t *tensor_map_values(const struct tensor_map *map, const struct tensor_map_field *field)
{
	return (int64_t *)((char *)map + field->offset);
}

void tensor_map_format(const struct tensor_map *map, const struct tensor_map_field *field,
		       struct strbuf *out)
{
	const int64_t *values = tensor_map_values(map, field);

	if (field->words) {
		strbuf_printf(out, "\"%s\"", field->words[*values]);
	} else if (field->extent == EXTENT_PIXELS) {
		strbuf_printf(out, "%" PRId64, *values);
	} else {
		strbuf_putc(out, '[');
		for (size_t i = 0; i < tensor_map_count(map, field); i++)
			strbuf_printf(out, "%s%" PRId64, i ? "," : "", values[i]);
		strbuf_putc(out, ']');
	}
}

bool tensor_map_is_known(const struct tensor_map *map)
{
	for (const struct tensor_map_field *field = tensor_map_fields; field->key; field++) {
		int64_t choices = 0, value = *tensor_map_values(map, field);

		while (field->words && field->words[choices])
			choices++;
		if (choices && (value < 0 || value >= choices))
			return false;
	}
	return map->rank >= 1 && map->rank <= TENSOR_MAP_MOST_RANK;
}

bool tensor_maps_are_same(const struct tensor_map *a, const struct tensor_map *b)
{
	return a == b || (a && b && memcmp(a, b, sizeof *a) == 0);
}

enum dtype tensor_map_float_type(const struct tensor_map *map)
{
	const char *name = element_types[map->dtype];
	enum dtype dtype = strstr(name, "f32") ? DTYPE_F32 : dtype_named(span_of(name));

	return dtype != DTYPE_COUNT && dtypes[dtype].class == CLASS_FLOAT ? dtype : DTYPE_BYTES;
}
