/* copy.h - copies and fills. Both calls need the journal's lock. */
#ifndef KREPLAY_RECORDER_HOOK_COPY_H
#define KREPLAY_RECORDER_HOOK_COPY_H

#include "cuda/cuda_types.h"

void copy_record(const CUDA_MEMCPY3D *copy);
void fill_record(const CUDA_MEMSET_NODE_PARAMS *fill);

#endif
