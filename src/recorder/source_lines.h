/* source_lines.h - the lines of Python or C++ that a finished kernel was compiled from.
 *
 * A compiler's line information names files and lines. The definitions around those lines are read
 * from disk when the command has ended, and kept as the kernel's `lines`.
 */
#ifndef KREPLAY_RECORDER_SOURCE_LINES_H
#define KREPLAY_RECORDER_SOURCE_LINES_H

#include "recorder/recording.h"

/* Gives `lines` and an origin to each kernel that is PTX or a cubin with line information. */
void source_lines_attach(struct recording *recording);

#endif
