#include "github/api.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/environment.h"
#include "base/text.h"
#include "github/http.h"

enum {
	MAX_TRIES = 4,
	MAX_REDIRECTS = 5,
	MAX_PAGES = 30,
	WAIT_BUDGET_SECONDS = 180, /* for all requests together */
	RATE_LIMIT_SECONDS = 60,   /* what GitHub asks for when it names no time */
	NO_RETRY = -1,
};

struct api {
	struct arena arena;
	struct http *http; /* NULL until the first request */
	const char *base;  /* ends in a slash */
	const char *repository;
	const char *token;
	long waited;
	long refusal;
	bool diff_was_too_large;
};

/* The end of one try, after its redirects. */
struct attempt {
	struct http_reply reply;
	bool at_storage;
};

/* What a GET must answer with, and then the answer. */
struct expected {
	enum reply_kind kind;
	const struct api_list *list; /* NULL unless the reply is a page of it */
	const cJSON *json;
	const char *next_page;
};

/* Blanks the bytes as well, which a child could otherwise read in /proc/PID/environ. */
static const char *take_token(struct arena *arena, const char *variable)
{
	char *value = getenv(variable);
	const char *token = arena_strdup(arena, value ? value : "");

	if (value)
		explicit_bzero(value, strlen(value));
	unsetenv(variable);
	return token;
}

struct api *api_new(const char *repository)
{
	struct api *api = xcalloc(1, sizeof *api);
	const char *base = environment_get("GITHUB_API_URL", "https://api.github.com");

	api->base = arena_printf(&api->arena, "%s%s", base, text_ends(base, "/") ? "" : "/");
	api->repository = repository ? repository : getenv("GITHUB_REPOSITORY");
	api->token = take_token(&api->arena, "GITHUB_TOKEN");
	if (!*api->token && !getenv("GITHUB_ACTIONS"))
		api->token = take_token(&api->arena, "GH_TOKEN");
	take_token(&api->arena, "GH_TOKEN");
	return api;
}

void api_free(struct api *api)
{
	http_free(api->http);
	arena_release(&api->arena);
	free(api);
}

struct arena *api_arena(struct api *api)
{
	return &api->arena;
}

long api_refusal(const struct api *api)
{
	return api->refusal;
}

bool api_was_denied(const struct api *api)
{
	return api->refusal == HTTP_FORBIDDEN || api->refusal == HTTP_NOT_FOUND;
}

bool api_diff_was_too_large(const struct api *api)
{
	return api->diff_was_too_large;
}

const char *api_owner(struct api *api)
{
	const char *name = api->repository ? api->repository : "";

	return arena_copy(&api->arena, name, strcspn(name, "/"));
}

const char *api_run_url(struct api *api, uint64_t run)
{
	const char *server = environment_get("GITHUB_SERVER_URL", NULL);

	if (!server || !api->repository || !run)
		return NULL;
	return arena_printf(&api->arena, "%s/%s/actions/runs/%" PRIu64, server, api->repository,
			    run);
}

uint64_t api_own_run(void)
{
	const char *id = getenv("GITHUB_RUN_ID");

	return id ? strtoull(id, NULL, 10) : 0;
}

static bool get_ready(struct api *api, struct error *error)
{
	if (!api->repository || !*api->repository)
		return error_set(error,
				 "GITHUB_REPOSITORY is not set; pass --repository OWNER/NAME");
	if (!*api->token)
		return error_set(
			error,
			"GITHUB_TOKEN is not set; set it or GH_TOKEN, or give the action its "
			"`token` input");
	for (const char *c = api->token; *c; c++)
		if (!isgraph((unsigned char)*c))
			return error_set(error, "GITHUB_TOKEN holds a blank or a line break");
	if (!api->http)
		api->http = http_new();
	return true;
}

static void fail_for_good(struct attempt *attempt, const char *cause)
{
	attempt->reply = (struct http_reply){ .lasting = true };
	error_format(&attempt->reply.failure, "%s", cause);
}

/* A renamed repository redirects within the API. A download's 302 leads to storage, which must
 * not see the token even where it shares the API's host. */
static struct attempt follow_redirects(struct api *api, struct http_request request)
{
	const char *file = request.file;
	const char *const for_storage[] = { NULL };
	const char *const for_api[] = {
		arena_printf(&api->arena, "Authorization: Bearer %s", api->token),
		"Accept: application/vnd.github+json",
		"X-GitHub-Api-Version: 2022-11-28",
		request.body ? "Content-Type: application/json" : NULL,
		NULL,
	};
	struct attempt attempt = { 0 };

	for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
		attempt.at_storage |= !text_starts(request.url, api->base);
		if (attempt.at_storage && !file) {
			fail_for_good(&attempt,
				      "the reply pointed to an address outside GitHub's API");
			return attempt;
		}
		if (text_starts(api->base, "https:") && !text_starts(request.url, "https:")) {
			fail_for_good(&attempt, "a redirect led to an address that is not HTTPS");
			return attempt;
		}
		attempt.reply =
			http_send(api->http, &request, attempt.at_storage ? for_storage : for_api);
		if (!attempt.reply.redirect)
			return attempt;
		attempt.at_storage |= file && attempt.reply.status == 302;
		request.url = arena_strdup(&api->arena, attempt.reply.redirect);
	}
	fail_for_good(&attempt, "too many redirects");
	return attempt;
}

static long header_number(const struct api *api, const char *name, long otherwise)
{
	const char *value = http_header(api->http, name);

	return value && isdigit((unsigned char)*value) ? strtol(value, NULL, 10) : otherwise;
}

static bool is_rate_limited(const struct api *api, const struct attempt *attempt)
{
	if (attempt->at_storage || attempt->reply.status != HTTP_FORBIDDEN)
		return attempt->reply.status == 429;
	return http_header(api->http, "Retry-After") ||
	       header_number(api, "X-RateLimit-Remaining", -1) == 0 ||
	       span_contains(attempt->reply.body, "rate limit");
}

static long seconds_until_retry(const struct api *api, const struct attempt *attempt, int tries)
{
	long status = attempt->reply.status;
	long seconds = 1L << (tries - 1);

	if (!status)
		return attempt->reply.lasting ? NO_RETRY : seconds;
	if (is_rate_limited(api, attempt)) {
		long reset = header_number(api, "X-RateLimit-Reset", 0);

		seconds *= RATE_LIMIT_SECONDS;
		if (reset && header_number(api, "X-RateLimit-Remaining", -1) == 0)
			seconds = MAX_OF(reset - (long)time(NULL), 1);
	} else if (status != 200 && status < 500 && status != 408 && !attempt->at_storage) {
		/* Storage may refuse an address that has aged, and each try gets a new one. */
		return NO_RETRY;
	}
	return header_number(api, "Retry-After", seconds);
}

static const char *scope_for(const char *url)
{
	static const char *const scopes[][2] = { { "actions/", "actions" },
						 { "issues/", "pull-requests" },
						 { "pulls", "pull-requests" },
						 { "statuses/", "statuses" } };
	const char *call = strstr(url, "/repos/");

	/* Past the owner and the name, either of which may be "actions". */
	for (int step = 0; call && step < 3; step++)
		call = strchr(call + 1, '/');
	for (size_t i = 0; i < COUNT_OF(scopes); i++)
		if (call ? text_starts(call + 1, scopes[i][0]) : !!strstr(url, scopes[i][0]))
			return scopes[i][1];
	return text_ends(url, "/pulls") ? "pull-requests" : "contents";
}

static void add_server_message(struct api *api, struct strbuf *text, struct span body)
{
	struct error ignored;
	const cJSON *reply = json_parse_in(body, &api->arena, &ignored);
	struct span message = span_of(json_get_string(reply, "message"));

	if (message.size)
		strbuf_printf(text, " (%.*s)", (int)text_cut(message, 300), message.data);
}

static void describe_failure(struct api *api, const struct http_request *request,
			     const struct attempt *attempt, struct error *error)
{
	long status = attempt->reply.status;
	struct strbuf text = STRBUF_INIT;

	if (!status) {
		strbuf_puts(&text, attempt->reply.failure.message);
	} else if (attempt->at_storage) {
		/* Its reply may quote the signed URL. */
		strbuf_printf(&text, "artifact storage answered HTTP %ld", status);
	} else {
		strbuf_printf(&text, "HTTP %ld", status);
		add_server_message(api, &text, attempt->reply.body);
		if (is_rate_limited(api, attempt))
			strbuf_puts(&text, "; the token is over GitHub's rate limit");
		else
			api->refusal = status;
	}
	if (api->refusal == 401)
		strbuf_puts(&text, "; the token is wrong or has expired");
	if (api_was_denied(api))
		strbuf_printf(&text, "; check that the job has `permissions: { %s: %s }`",
			      scope_for(request->url), request->body ? "write" : "read");
	error_format(error, "%s", text.data);
	strbuf_release(&text);
}

static bool read_reply(struct api *api, struct span body, struct expected *expected,
		       struct error *error)
{
	const struct api_list *list = expected->list;
	const cJSON *json = json_parse_in(body, &api->arena, error);

	if (!json)
		return error_prefix(error, "the reply is not JSON: ");
	expected->next_page = http_next_link(&api->arena, http_header(api->http, "Link"));
	const struct reply_page *page =
		list ? &(struct reply_page){ list->key, list->items_read, !expected->next_page }
		     : NULL;

	expected->json = json;
	return reply_check(json, expected->kind, page, error) || error_prefix(error, "the reply ");
}

static bool send_with_retries(struct api *api, const struct http_request *request, bool repeatable,
			      struct expected *expected, struct http_reply *reply,
			      struct error *error)
{
	for (int tries = 1;; tries++) {
		struct attempt attempt = follow_redirects(api, *request);

		api->refusal = 0;
		*reply = attempt.reply;
		/* Its status is 422 or 500, and only the words tell it from other failures. */
		api->diff_was_too_large =
			reply->status >= 400 && span_contains(reply->body, "Sorry, this diff is");
		if (reply->status != 200 && !(request->body && reply->status == 201))
			describe_failure(api, request, &attempt, error);
		else if (!expected || read_reply(api, reply->body, expected, error))
			return true;
		long wait = seconds_until_retry(api, &attempt, tries);

		if (wait == NO_RETRY || api->diff_was_too_large ||
		    (!repeatable && !is_rate_limited(api, &attempt)))
			return false;
		if ((double)wait >= budget_left())
			return error_set(error, "%s; --time-budget leaves no time to try again",
					 error->message);
		if (tries == MAX_TRIES || wait > WAIT_BUDGET_SECONDS - api->waited)
			return error_set(error,
					 "%s; gave up after %d tr%s, so run the job again later",
					 error->message, tries, tries == 1 ? "y" : "ies");
		complain("GitHub: %s; trying again in %ld s", error->message, wait);
		api->waited += wait;
		sleep((unsigned)wait);
	}
}

/* The request's address is a path in the repository, or a whole URL. `expected` may be NULL. */
static bool call(struct api *api, struct http_request request, bool repeatable,
		 struct expected *expected, struct http_reply *reply, struct error *error)
{
	if (!get_ready(api, error))
		return false;
	if (!*request.url || *request.url == '/')
		request.url = arena_printf(&api->arena, "%srepos/%s%s", api->base, api->repository,
					   request.url);
	return send_with_retries(api, &request, repeatable, expected, reply, error) ||
	       error_prefix(error, "%s %.*s: ", request.method, (int)strcspn(request.url, "?"),
			    request.url);
}

static bool get(struct api *api, const char *path, struct expected *expected, struct error *error)
{
	struct http_reply reply;

	return call(api, (struct http_request){ .method = "GET", .url = path }, true, expected,
		    &reply, error);
}

bool api_write(struct api *api, enum api_write how, const char *path, cJSON *body,
	       struct error *error)
{
	struct http_request request = { how == API_UPDATE ? "PATCH" : "POST", path,
					.body = json_print(&api->arena, body) };
	struct http_reply reply;

	cJSON_Delete(body);
	return call(api, request, how != API_CREATE, NULL, &reply, error);
}

const char *api_own_login(struct api *api)
{
	struct error ignored;

	return json_get_string(
		api_get(api, arena_printf(&api->arena, "%suser", api->base), REPLY_USER, &ignored),
		"login");
}

const cJSON *api_get(struct api *api, const char *path, enum reply_kind kind, struct error *error)
{
	struct expected expected = { .kind = kind };

	return get(api, path, &expected, error) ? expected.json : NULL;
}

bool api_download(struct api *api, const char *path, const char *file, struct digest *digest,
		  struct error *error)
{
	struct http_reply reply;

	if (!call(api, (struct http_request){ "GET", path, .file = file }, true, NULL, &reply,
		  error))
		return false;
	*digest = reply.digest;
	return true;
}

bool api_read_page(struct api *api, struct api_list *list, struct error *error)
{
	struct expected page = { .kind = list->kind, .list = list };
	const cJSON *item;

	if (!get(api, list->next, &page, error))
		return false;
	const cJSON *items = list->key ? json_get(page.json, list->key) : page.json;

	cJSON_ArrayForEach (item, items) {
		ARENA_PUSH(&api->arena, list->items, item);
		list->items_read++;
	}
	list->pages++;
	list->next = page.next_page;
	return true;
}

bool api_read_all(struct api *api, struct api_list *list, struct error *error)
{
	while (list->next) {
		if (list->pages == MAX_PAGES)
			return error_set(error, "GitHub's list goes on past %d pages, at %s",
					 MAX_PAGES, list->next);
		if (!api_read_page(api, list, error))
			return false;
	}
	return true;
}
