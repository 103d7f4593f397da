/* hash.h - SHA-256 for identities, and a quick 64-bit hash for tables and heuristics.
 *
 * Only a digest may decide that two things are the same.
 */
#ifndef KREPLAY_BASE_HASH_H
#define KREPLAY_BASE_HASH_H

#include <openssl/sha.h>
#include <stdint.h>

#include "base/span.h"

struct digest {
	unsigned char bytes[32];
};

struct digest_hex {
	char text[65];
};

struct hasher {
	SHA256_CTX state;
};

void hasher_init(struct hasher *hasher);
void hasher_add(struct hasher *hasher, const void *data, size_t size);
/* These add one field each, so that no two lists of fields run together into the same bytes. */
void hasher_add_number(struct hasher *hasher, uint64_t number);
void hasher_add_span(struct hasher *hasher, struct span span);
void hasher_add_text(struct hasher *hasher, const char *text);
void hasher_add_digest(struct hasher *hasher, const struct digest *digest);
struct digest hasher_finish(struct hasher *hasher);

struct digest digest_of(struct span bytes);
struct digest_hex digest_hex(const struct digest *digest);
/* Accepts NULL, which is no digest. */
bool digest_from_hex(const char *hex, struct digest *digest);
bool digest_equal(const struct digest *a, const struct digest *b);
int digest_order(const void *a, const void *b);

static inline struct span digest_span(const struct digest *digest)
{
	return (struct span){ (const char *)digest->bytes, sizeof digest->bytes };
}

/* The constants are SplitMix64's. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	uint64_t mixed = (hash << 23 | hash >> 41) + (value + 1) * 0x9e3779b97f4a7c15U;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
	return mixed ^ mixed >> 31;
}

uint64_t hash_span(struct span bytes);

#endif
