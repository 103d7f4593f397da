/* environment.h - settings that come from kreplay's environment. */
#ifndef KREPLAY_BASE_ENVIRONMENT_H
#define KREPLAY_BASE_ENVIRONMENT_H

#include <stdbool.h>

#include "base/arena.h"

/* An empty variable counts as unset, since that is how a workflow passes on one that it lacks. */
const char *environment_get(const char *name, const char *otherwise);

/* kreplay's environment for a child that may run other people's code: without GitHub's tokens, and
 * without the settings that match `withheld`, such as "NAME=* OTHER=*". */
char **environment_without_tokens(struct arena *arena, const char *withheld);

/* Whether the descriptor is a terminal that takes escape sequences. */
bool environment_has_terminal(int fd);

#endif
