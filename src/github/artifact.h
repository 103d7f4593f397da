/* artifact.h - listing and downloading artifacts. */
#ifndef KREPLAY_GITHUB_ARTIFACT_H
#define KREPLAY_GITHUB_ARTIFACT_H

#include "github/api.h"

/* Those of one run, or of the repository if `run` is 0; those of any name if `name` is NULL. */
struct api_list artifact_list(struct api *api, uint64_t run, const char *name);
/* For qsort on a list's items. */
int artifact_newest_first(const void *left, const void *right);
/* Sets *file to the artifact as GitHub stores it, in the tempdir, its digest checked. */
bool artifact_download(struct api *api, const cJSON *artifact, const char **file,
		       struct error *error);

#endif
