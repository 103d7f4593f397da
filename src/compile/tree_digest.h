/* tree_digest.h - one digest for what a file, or all the files below a folder, contain. */
#ifndef KREPLAY_COMPILE_TREE_DIGEST_H
#define KREPLAY_COMPILE_TREE_DIGEST_H

#include "compile/cache.h"

/* Links are followed, and a path that is absent holds nothing. The cache spares reading the files
 * again while none has been touched. Returns false for a tree that is too large. */
bool tree_digest(const char *path, struct cache *cache, struct digest *digest);

#endif
