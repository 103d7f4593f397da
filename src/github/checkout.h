/* checkout.h - facts about the git checkout around the working folder, read without git. */
#ifndef KREPLAY_GITHUB_CHECKOUT_H
#define KREPLAY_GITHUB_CHECKOUT_H

#include "base/arena.h"

/* Each gives NULL where there is no checkout, or it does not say. */
const char *checkout_root(struct arena *arena);
const char *checkout_commit(struct arena *arena);
/* "owner/name" of the remote `upstream`, or else of `origin`. */
const char *checkout_repository(struct arena *arena);

#endif
