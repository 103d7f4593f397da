/* artifact.h - listing and downloading artifacts. */
#ifndef KREPLAY_GITHUB_ARTIFACT_H
#define KREPLAY_GITHUB_ARTIFACT_H

#include "github/api.h"

/* What a baseline run stages, and the one folder in that; see cli/stage.h. */
#define STAGED_NAME "kreplay-baseline"
#define STAGED_ARCHIVE STAGED_NAME ".tar.zst"

/* Whether upload-artifact would store an artifact under this very name. */
bool artifact_check_name(const char *name, struct error *error);

/* Those of one run, or of the repository if `run` is 0; those of any name if `name` is NULL. */
struct api_list artifact_list(struct api *api, uint64_t run, const char *name);
/* For qsort on a list's items. */
int artifact_newest_first(const void *left, const void *right);
/* Sets *file to the artifact as GitHub stores it, in the tempdir, its digest checked. */
bool artifact_download(struct api *api, const cJSON *artifact, const char **file,
		       struct error *error);
/* Whether a downloaded artifact is the archive that a baseline run stages. */
bool artifact_is_staged(const char *file);

#endif
