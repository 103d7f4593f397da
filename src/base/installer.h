/* installer.h - getting one of NVIDIA's tools at the moment that a run first needs it.
 *
 * The action names a program in $KREPLAY_INSTALLER. Given a tool's name, that program prints where
 * it has put the tool, or nothing if the machine's own is to be used.
 */
#ifndef KREPLAY_BASE_INSTALLER_H
#define KREPLAY_BASE_INSTALLER_H

#include "base/arena.h"
#include "base/error.h"

/* Sets *path, to NULL if there is no installer or it printed nothing. Fails if the installer does.
 */
bool installer_run(const char *tool, struct arena *arena, const char **path, struct error *error);

#endif
