/* json_quick.h - reads ordinary JSON into the tree that cJSON would make, without its malloc for
 * each value and its loop over each byte.
 *
 * It judges nothing: whatever is malformed or unusual is left to json_parse().
 */
#ifndef KREPLAY_BASE_JSON_QUICK_H
#define KREPLAY_BASE_JSON_QUICK_H

#include "base/json.h"

/* So many bytes after the text must be readable, and the first of them a NUL. */
enum { JSON_QUICK_SLACK = 64 };

/* NULL if it is a matter for json_parse(). The tree lives in the arena. A number has no
 * `valueint`. */
const cJSON *json_quick(struct span text, struct arena *arena);

#endif
