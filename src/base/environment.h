/* environment.h - settings that come from kreplay's environment. */
#ifndef KREPLAY_BASE_ENVIRONMENT_H
#define KREPLAY_BASE_ENVIRONMENT_H

#include <stdbool.h>

/* An empty variable counts as unset, since that is how a workflow passes on one that it lacks. */
const char *environment_get(const char *name, const char *otherwise);

/* Whether the descriptor is a terminal that takes escape sequences. */
bool environment_has_terminal(int fd);

#endif
