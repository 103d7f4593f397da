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

static void fill_ordinary(const struct seed *seed, enum dtype dtype, bool outliers, uint64_t offset,
			  void *bytes, size_t size)
{
	/* Bytes of unknown type most often hold floats. */
	enum dtype element = dtype == DTYPE_BYTES ? DTYPE_F32 : dtype;
	size_t width = dtypes[element].size;

	memset(bytes, 0, size);
	if (seed->contents.data) {
		if (offset < seed->contents.size)
			memcpy(bytes, seed->contents.data + offset,
			       MIN_OF(size, seed->contents.size - offset));
		return;
	}
	if (seed->sample.size) {
		sample_expand(seed->sample, seed->sampled_size, seed->key, offset, bytes, size);
		return;
	}
	if (element == DTYPE_F32) {
		fill_f32(seed->key, offset / width, bytes, size / width);
		return;
	}
	for (size_t i = 0; i < size / width; i++)
		dtype_store(
			element, bytes, i,
			seeded_value(element, hash_mix(seed->key, offset / width + i), outliers));
}

void seed_fill(const struct seed *seed, enum dtype dtype, bool outliers, uint64_t offset,
	       void *bytes, size_t size)
{
	fill_ordinary(seed, dtype, outliers, offset, bytes, size);
	if (seed->variation)
		variation_apply(seed->variation, offset, bytes, size);
}
