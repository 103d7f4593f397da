/* intent.h - the author's flags, from the head commit's message and the present title. */
#ifndef KREPLAY_GITHUB_INTENT_H
#define KREPLAY_GITHUB_INTENT_H

#include "base/json.h"
#include "finding/policy.h"

struct api;
struct event;

/* Fills *flags, and notes a flag that stands only in an earlier commit. `message`, unless NULL,
 * replaces the head commit's. */
bool intent_read(struct api *api, const struct event *event, const char *message,
		 enum policy_mode mode, struct commit_tags *flags, struct outcome *outcome,
		 struct error *error);

/* Adds the flags of another pull request, as GitHub's reply describes it. */
bool intent_scan_pull(struct api *api, const cJSON *pull, struct commit_tags *flags,
		      struct error *error);

#endif
