/* embedded.h - the dynamic programs and libraries that the static binary carries. */
#ifndef KREPLAY_BASE_EMBEDDED_H
#define KREPLAY_BASE_EMBEDDED_H

#include "base/arena.h"

/* Each row: identifier, file in build/parts. */
#define EMBEDDED_PARTS(ROW)                                                                        \
	ROW(WORKER, "kreplay-worker")                                                              \
	ROW(TORCH_TUNERS, "kreplay_tuners.py")                                                     \
	ROW(TORCH_PLUG_IN, "kreplay_torch.py")                                                     \
	ROW(HOOK, "libkreplay-hook.so")                                                            \
	ROW(CPU_DEVICE, "libcuda.so.1")                                                            \
	ROW(RUNTIME_13, "libkreplay-cudart.so.13")                                                 \
	ROW(RUNTIME_12, "libkreplay-cudart.so.12")

#define EMBEDDED_ENUM(id, file) EMBEDDED_##id,
enum embedded { EMBEDDED_PARTS(EMBEDDED_ENUM) EMBEDDED_COUNT };

const char *embedded_name(enum embedded part);

/* A descriptor to execute or map the part from, in memory if the system allows it, since the
 * tempdir may be mounted noexec. It stays open: do not close it. -1 on failure. */
int embedded_descriptor(enum embedded part, struct error *error);

/* Writes the part into `folder` under its own name, and returns the path. NULL on failure. */
char *embedded_install(enum embedded part, const char *folder, struct arena *arena,
		       struct error *error);

#endif
