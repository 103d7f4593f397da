/* effects.h - which of its pointers a PTX entry can read or write through. */
#ifndef KREPLAY_PTX_EFFECTS_H
#define KREPLAY_PTX_EFFECTS_H

#include "cuda/entry.h"

/* Takes an entry's body, from after its '{', off *rest, and sets each parameter's `access`. An
 * access that it leaves out cannot happen; one that it includes may never. Returns whether it
 * can write a variable of its module. */
bool effects_prove(struct span *rest, const struct span *names, struct param *params, size_t count);

#endif
