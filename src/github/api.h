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
#include "base/json.h"

enum { HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_GONE = 410 };

struct api;

/* Takes GITHUB_TOKEN out of the environment, so call it before any child starts. Whatever the
 * environment lacks is reported by the first request. */
struct api *api_new(void);
void api_free(struct api *api);

/* Memory that lasts as long as the replies. */
struct arena *api_arena(struct api *api);
/* The HTTP status with which the last request was turned down; 0 if it failed in another way,
 * rate limits included. */
long api_refusal(const struct api *api);

/* NULL on failure. */
const cJSON *api_get(struct api *api, const char *path, struct error *error);
/* Saves the file that `path` redirects to. */
bool api_download(struct api *api, const char *path, const char *file, struct digest *digest,
		  struct error *error);

/* A list that is read page by page. Set `next` to its path and `key` to the member that holds the
 * items, or NULL if a page is an array. Free it with VEC_RELEASE(list.items). */
struct api_list {
	const char *next; /* NULL after the last page */
	const char *key;
	unsigned pages;
	VEC(const cJSON *) items;
};

bool api_read_page(struct api *api, struct api_list *list, struct error *error);
/* A list of more than 30 pages is an error. */
bool api_read_all(struct api *api, struct api_list *list, struct error *error);

/* A member that is an id or a count; 0 if it is absent or anything else. */
uint64_t api_number(const cJSON *object, const char *key);
/* `text` if it is a commit's hexadecimal name, else NULL. */
const char *api_sha(const char *text);

#endif
