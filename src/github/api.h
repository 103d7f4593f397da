/* api.h - GitHub's REST API for one repository: the token, retries, redirects and pages.
 *
 * The token goes only to addresses under GITHUB_API_URL, and no error quotes it or a signed URL.
 * Paths start after /repos/OWNER/NAME. Replies, and the strings in them, last until api_free().
 */
#ifndef KREPLAY_GITHUB_API_H
#define KREPLAY_GITHUB_API_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/hash.h"
#include "github/reply.h"

enum { HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_GONE = 410, HTTP_UNPROCESSABLE = 422 };

struct api;

/* Takes GITHUB_TOKEN and GH_TOKEN out of the environment, so call it before any child starts.
 * `repository` replaces GITHUB_REPOSITORY unless it is NULL. Whatever is lacking is reported by the
 * first request. */
struct api *api_new(const char *repository);
void api_free(struct api *api);

/* Memory that lasts as long as the replies. */
struct arena *api_arena(struct api *api);
/* The HTTP status with which the last request was turned down; 0 if it failed in another way,
 * rate limits included. */
long api_refusal(const struct api *api);
/* Whether it was turned down because the thing is not there, or not for this token to see. */
bool api_was_denied(const struct api *api);
/* Whether GitHub gave up on the diff that the reply would have held. That is not tried again. */
bool api_diff_was_too_large(const struct api *api);
/* The user or organisation that has the repository. */
const char *api_owner(struct api *api);
/* The page of a run in this repository; NULL where the runner names no server. */
const char *api_run_url(struct api *api, uint64_t run);
/* The id of the run that this job belongs to; 0 outside one. */
uint64_t api_own_run(void);

/* NULL on failure. A reply that is not of its `kind` is asked for again, like one that failed. */
const cJSON *api_get(struct api *api, const char *path, enum reply_kind kind, struct error *error);
/* The login of a personal token; NULL for any other kind. */
const char *api_own_login(struct api *api);

enum api_write {
	API_CREATE, /* a POST that is not repeated if it may have taken effect */
	API_SET,    /* a POST that can be repeated */
	API_UPDATE, /* a PATCH */
};

/* Sends `body`, and deletes it. */
bool api_write(struct api *api, enum api_write how, const char *path, cJSON *body,
	       struct error *error);
/* Saves the file that `path` redirects to. */
bool api_download(struct api *api, const char *path, const char *file, struct digest *digest,
		  struct error *error);

/* A list that is read page by page. Set `next` to its path and `key` to the member that holds the
 * items, or NULL if a page is an array. The items last as long as the replies. */
struct api_list {
	const char *next; /* NULL after the last page */
	const char *key;
	enum reply_kind kind; /* of its items */
	unsigned pages;
	size_t items_read;
	VEC(const cJSON *) items;
};

bool api_read_page(struct api *api, struct api_list *list, struct error *error);
/* A list of more than 30 pages is an error. */
bool api_read_all(struct api *api, struct api_list *list, struct error *error);

#endif
