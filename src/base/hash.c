/* OpenSSL's newer interface would load its configuration and providers on every start. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "base/hash.h"

#include <stdlib.h>
#include <xxhash.h>

void hasher_init(struct hasher *hasher)
{
	SHA256_Init(&hasher->state);
}

void hasher_add(struct hasher *hasher, const void *data, size_t size)
{
	SHA256_Update(&hasher->state, data, size);
}

void hasher_add_number(struct hasher *hasher, uint64_t number)
{
	hasher_add(hasher, &number, sizeof number);
}

void hasher_add_span(struct hasher *hasher, struct span span)
{
	hasher_add_number(hasher, span.size);
	hasher_add(hasher, span.data, span.size);
}

void hasher_add_text(struct hasher *hasher, const char *text)
{
	hasher_add_span(hasher, span_of(text));
}

void hasher_add_digest(struct hasher *hasher, const struct digest *digest)
{
	hasher_add(hasher, digest->bytes, sizeof digest->bytes);
}

struct digest hasher_finish(struct hasher *hasher)
{
	struct digest digest;

	SHA256_Final(digest.bytes, &hasher->state);
	return digest;
}

struct digest digest_of(struct span bytes)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add(&hasher, bytes.data, bytes.size);
	return hasher_finish(&hasher);
}

struct digest_hex digest_hex(const struct digest *digest)
{
	static const char digits[] = "0123456789abcdef";
	struct digest_hex hex = { { 0 } };

	for (size_t i = 0; i < sizeof digest->bytes; i++) {
		hex.text[2 * i] = digits[digest->bytes[i] >> 4];
		hex.text[2 * i + 1] = digits[digest->bytes[i] & 15];
	}
	return hex;
}

bool digest_from_hex(const char *hex, struct digest *digest)
{
	if (!hex || strlen(hex) != 2 * sizeof digest->bytes || hex[strspn(hex, "0123456789abcdef")])
		return false;
	for (size_t i = 0; i < sizeof digest->bytes; i++)
		digest->bytes[i] =
			(unsigned char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return true;
}

int digest_order(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct digest));
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
	return digest_order(a, b) == 0;
}

uint64_t hash_span(struct span bytes)
{
	return XXH3_64bits(bytes.data, bytes.size);
}
