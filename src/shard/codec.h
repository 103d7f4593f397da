/* codec.h - a shard's whole outcome as JSON, which `merge` reads back.
 *
 * The form is private to kreplay, but tests/fixtures/v1 must stay readable: add rows and enum
 * values at the end, and rename or renumber none. A shard may have run a fork's code, so reading
 * trusts nothing: every enum is in range, and every string is foreign text.
 */
#ifndef KREPLAY_SHARD_CODEC_H
#define KREPLAY_SHARD_CODEC_H

#include "base/json.h"
#include "finding/outcome.h"

/* The member of a --json report that holds it. */
#define SHARD_KEY "shard"

cJSON *shard_encode(const struct outcome *outcome);
/* Fills an empty outcome, whose strings then live in `arena`. Release it whatever the result. */
bool shard_decode(const cJSON *json, struct outcome *outcome, struct arena *arena,
		  struct error *error);

#endif
