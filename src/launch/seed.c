#include "launch/seed.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/sample.h"

static double seeded_float(uint64_t random)
{
	return (double)(int64_t)(random >> 11) * 0x1p-51 - 2;
}

/* The commonest type has a loop of its own, without a dispatch for each element. */
static void fill_f32(uint64_t key, uint64_t first, char *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		float value = (float)seeded_float(hash_mix(key, first + i));

		memcpy(bytes + i * sizeof value, &value, sizeof value);
	}
}

static uint64_t seeded_value(enum dtype dtype, uint64_t random, bool outliers)
{
	uint64_t high = random >> 32;

	if (dtypes[dtype].class == CLASS_FLOAT)
		return dtype_from_double(dtype, seeded_float(random));
	if (dtype == DTYPE_BOOL)
		return high & 1;
	if (!outliers || random % 16)
		return high % 10;
	return dtypes[dtype].class == CLASS_SIGNED && random & 16 ? -(1 + high % 100)
								  : 10 + high % 91;
}

uint64_t seed_key(struct span name)
{
	uint64_t key = name.size;

	for (size_t at = 0; at < name.size; at += sizeof key)
		key = hash_mix(key, span_number_at(name, at, MIN_OF(name.size - at, sizeof key)));
	return key;
}

/* Bytes of unknown type most often hold floats. */
static enum dtype element_of(const struct seed *seed, enum dtype dtype)
{
	return seed->floats ? seed->floats : dtype == DTYPE_BYTES ? DTYPE_F32 : dtype;
}

static void fill_each(uint64_t key, enum dtype dtype, bool outliers, uint64_t offset, char *bytes,
		      size_t size)
{
	size_t width = dtypes[dtype].size;

	if (dtype == DTYPE_F32)
		fill_f32(key, offset / width, bytes, size / width);
	for (size_t i = 0; dtype != DTYPE_F32 && i < size / width; i++)
		dtype_store(dtype, bytes, i,
			    seeded_value(dtype, hash_mix(key, offset / width + i), outliers));
	memset(bytes + size / width * width, 0, size % width);
}

/* Any sign and fraction leave a float in its range, and as likely as it was. */
static void make_pattern(uint64_t key, enum dtype dtype, bool outliers,
			 struct seed_pattern *pattern)
{
	const struct dtype_info *info = &dtypes[dtype];
	uint64_t free_bits =
		(uint64_t)1 << (8 * info->size - 1) | (((uint64_t)1 << info->fraction_bits) - 1);

	*pattern = (struct seed_pattern){ .key = key };
	for (size_t i = 0; info->class == CLASS_FLOAT && i < sizeof free_bits / info->size; i++)
		dtype_store(dtype, &pattern->free_bits, i, free_bits);
	fill_each(key, dtype, outliers, PATTERN_START, (char *)pattern->pool, sizeof pattern->pool);
}

bool seed_as_pattern(const struct seed *seed, enum dtype dtype, bool outliers,
		     struct seed_pattern *pattern)
{
	if (seed->contents.data || seed->sample.size || seed->variation)
		return false;
	make_pattern(seed->key, element_of(seed, dtype), outliers, pattern);
	return true;
}

static void fill_ordinary(const struct seed *seed, enum dtype dtype, bool outliers, uint64_t offset,
			  char *bytes, size_t size)
{
	struct span known = seed->contents;
	size_t first = offset < PATTERN_START ? MIN_OF(size, PATTERN_START - offset) : 0;
	struct seed_pattern pattern;

	if (known.data) {
		size_t count = offset < known.size ? MIN_OF(size, known.size - offset) : 0;

		memcpy(bytes, known.data + MIN_OF(offset, known.size), count);
		memset(bytes + count, 0, size - count);
	} else if (seed->sample.size) {
		sample_expand(seed->sample, seed->sampled_size, seed->key, offset, bytes, size);
	} else {
		fill_each(seed->key, element_of(seed, dtype), outliers, offset, bytes, first);
		if (first == size)
			return;
		make_pattern(seed->key, element_of(seed, dtype), outliers, &pattern);
		seed_pattern_expand(&pattern, offset + first, bytes + first, size - first);
	}
}

void seed_fill(const struct seed *seed, enum dtype dtype, bool outliers, uint64_t offset,
	       void *bytes, size_t size)
{
	fill_ordinary(seed, dtype, outliers, offset, bytes, size);
	if (seed->variation)
		variation_apply(seed->variation, offset, bytes, size);
}
