/* folder.h - the folder that a capture goes into. Only records and blobs are ever removed. */
#ifndef KREPLAY_RECORDER_FOLDER_H
#define KREPLAY_RECORDER_FOLDER_H

#include "capture/capture.h"

enum folder_mode { FOLDER_FRESH, FOLDER_REPLACE, FOLDER_APPEND };

/* Before the command runs: makes the folder, and refuses one that holds a capture unless asked. */
bool folder_check(const char *folder, enum folder_mode mode, struct error *error);

/* On appending, a schedule whose name is taken gets " #2", " #3" and so on after it. What cannot be
 * written whole leaves the folder as it was. */
bool folder_store(const char *folder, enum folder_mode mode, struct capture *capture,
		  const char *part, struct error *error);

/* Only adds a file of that name and its blobs: all of them, or none. */
bool folder_add(const char *folder, const char *name, const struct capture *capture,
		struct error *error);

#endif
