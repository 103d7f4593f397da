/* commits.h - ask GitHub about one commit, or about how two stand to each other.
 *
 * Both calls make GitHub build a diff, which it gives up on if that is huge. The answer is then
 * worked out from lists of commits, which hold none.
 */
#ifndef KREPLAY_GITHUB_COMMITS_H
#define KREPLAY_GITHUB_COMMITS_H

#include "github/api.h"

/* NULL on failure. */
const char *commit_message(struct api *api, const char *sha, struct error *error);

/* `from` is a commit or a branch. *reply has the form of GitHub's comparison, and lists at least
 * the first `listed` commits; 0 takes GitHub's default. It is NULL, and *error says why, if GitHub
 * does not know or show the two, or what they share. Returns false on any other failure. */
bool commits_compare(struct api *api, const char *from, const char *to, unsigned listed,
		     enum reply_kind kind, const cJSON **reply, struct error *error);

#endif
