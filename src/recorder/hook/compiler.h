/* compiler.h - NVRTC's compiles, with the headers that they read. */
#ifndef KREPLAY_RECORDER_HOOK_COMPILER_H
#define KREPLAY_RECORDER_HOOK_COMPILER_H

#include "base/span.h"

/* Whether this thread is inside nvrtcCompileProgram. */
bool compiler_is_running(void);
/* Notes a file that the running compile has opened. */
void compiler_note_opened(const char *path, const char *mode);
/* The PTX that a cubin of this process was made from, or NULL. Needs the journal's lock. */
const char *compiler_ptx_of(struct span cubin);

/* Whether an absolute path is one of CUDA's own headers, which a replay takes from its NVRTC. */
bool header_is_cudas(const char *path);

/* The caller frees the data, which ends in a NUL that the size leaves out. Absent on failure. */
struct span read_whole_file(const char *path);

#endif
