/* comment.h - comments on a pull request. */
#ifndef KREPLAY_GITHUB_COMMENT_H
#define KREPLAY_GITHUB_COMMENT_H

#include "github/api.h"

struct event;
struct outcome;

bool comment_post(struct api *api, uint64_t pull, const char *markdown, struct error *error);

/* Puts the report into the pull request's one comment for this artifact name, if the settings ask
 * for that. A failure is a warning among the outcome's notes. */
void comment_report(struct api *api, const struct event *event, struct outcome *outcome);

#endif
