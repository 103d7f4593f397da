/* plug_in.h - the PyTorch plug-in, laid out as an installed Python package. */
#ifndef KREPLAY_RECORDER_PLUG_IN_H
#define KREPLAY_RECORDER_PLUG_IN_H

#include "base/arena.h"
#include "base/error.h"

/* Writes it beside the journals, where the hook looks for it. */
bool plug_in_install(const char *journals, struct arena *arena, struct error *error);

#endif
