/* http.h - one request at a time, through libcurl. Redirects and retries are the caller's. */
#ifndef KREPLAY_GITHUB_HTTP_H
#define KREPLAY_GITHUB_HTTP_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/hash.h"
#include "base/strbuf.h"

struct http;

struct http_request {
	const char *method, *url;
	const char *body; /* NULL for a GET */
	const char *file; /* unless NULL, the body of a 200 reply replaces this file */
};

/* Its contents last until the next request. */
struct http_reply {
	long status;          /* 0 if no whole reply came */
	struct error failure; /* why not; it quotes no URL */
	bool lasting;         /* trying again would fail in the same way */
	struct span body;     /* empty if it went to a file */
	struct digest digest; /* of a body that went to a file */
	const char *redirect; /* an absolute URL, or NULL */
};

struct http *http_new(void);
/* Accepts NULL. */
void http_free(struct http *http);

/* `headers` are "Name: value" lines ending in NULL. No request outlasts --time-budget. */
struct http_reply http_send(struct http *http, const struct http_request *request,
			    const char *const *headers);
/* A header of the last reply, or NULL. */
const char *http_header(const struct http *http, const char *name);

/* Percent-encodes one path step or query value. */
const char *http_escape(struct arena *arena, const char *text);
/* The target of rel="next" in a Link header, which may be NULL; NULL if there is none. */
const char *http_next_link(struct arena *arena, const char *header);

#endif
