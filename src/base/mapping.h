/* mapping.h - reading a file that may be larger than memory. */
#ifndef KREPLAY_BASE_MAPPING_H
#define KREPLAY_BASE_MAPPING_H

#include "base/error.h"
#include "base/span.h"

bool file_map(const char *path, struct span *file, struct error *error);
/* Lets go of the memory that reading a part has taken. It can still be read. */
void file_map_forget(struct span part);
void file_unmap(struct span file);

#endif
