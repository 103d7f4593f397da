/* write.h - a capture in memory, as a .jsonl file with its blobs. */
#ifndef KREPLAY_CAPTURE_WRITE_H
#define KREPLAY_CAPTURE_WRITE_H

#include "capture/capture.h"

/* Writes folder/file_name and folder/blobs/: the header, the kernels that are not loose, and the
 * schedules. Kernel ids are made afresh, and every kernel that a launch names must be among
 * capture->kernels. `part` is "I/N" or NULL. The file appears last, whole or not at all. */
bool capture_write(const struct capture *capture, const char *folder, const char *file_name,
		   const char *part, struct error *error);

#endif
