#include "github/comment.h"

#include <inttypes.h>

#include "base/text.h"
#include "finding/outcome.h"
#include "github/event.h"
#include "report/markdown.h"

/* GitHub takes 65,536 characters, and the footer needs some. */
enum { REPORT_LIMIT = 64000, NAME_LIMIT = 100 };

static cJSON *body_of(const char *markdown)
{
	cJSON *body = cJSON_CreateObject();

	json_add_text(body, "body", markdown);
	return body;
}

static const char *comments_of(struct api *api, uint64_t pull, const char *query)
{
	return arena_printf(api_arena(api), "/issues/%" PRIu64 "/comments%s", pull, query);
}

bool comment_post(struct api *api, uint64_t pull, const char *markdown, struct error *error)
{
	return api_write(api, API_CREATE, comments_of(api, pull, ""), body_of(markdown), error);
}

/* Anyone can paste the marker, and could then reword the report that went into their comment. */
static bool find_own(struct api *api, uint64_t pull, const char *marker, uint64_t *id,
		     struct error *error)
{
	struct api_list list = { .next = comments_of(api, pull, "?per_page=100"),
				 .kind = REPLY_COMMENT };
	bool ok = api_read_all(api, &list, error), asked = false;
	const char *login = NULL;

	*id = 0;
	VEC_EACH (comment, list.items) {
		const cJSON *user = json_get(*comment, "user");
		bool by_bot = text_equal(json_get_string(user, "type"), "Bot");

		if (*id || !span_starts(span_of(json_get_string(*comment, "body")), marker))
			continue;
		if (!by_bot && !asked) {
			login = api_own_login(api);
			asked = true;
		}
		if (by_bot || (login && text_equal(login, json_get_string(user, "login"))))
			*id = api_number(*comment, "id");
	}
	return ok;
}

static void add_footer(struct strbuf *text, struct api *api, const struct event *event)
{
	const char *url = api_run_url(api, api_own_run());
	const char *name = event->settings->artifact_name;
	size_t shown = text_cut((struct span){ name, strlen(name) }, NAME_LIMIT);

	strbuf_puts(text, "\n\n`");
	for (size_t i = 0; i < shown; i++)
		strbuf_putc(text, name[i] == '`' || (unsigned char)name[i] < ' ' ? ' ' : name[i]);
	strbuf_printf(text, "` on commit %s.", event->head_sha);
	if (url)
		strbuf_printf(text, " [The full report](%s).", url);
	strbuf_putc(text, '\n');
}

static bool write_report(struct api *api, const struct event *event, const struct outcome *outcome,
			 struct error *error)
{
	struct arena *arena = api_arena(api);
	struct digest name = digest_of(span_of(event->settings->artifact_name));
	const char *marker = arena_printf(arena, "<!-- kreplay %.16s -->", digest_hex(&name).text);
	struct strbuf text = STRBUF_INIT;
	uint64_t id;

	if (!find_own(api, event->pull_number, marker, &id, error))
		return false;
	markdown_add_report(&text, outcome, REPORT_LIMIT);
	add_footer(&text, api, event);
	const char *markdown = arena_printf(arena, "%s\n%s", marker, text.data);

	strbuf_release(&text);
	if (!id)
		return comment_post(api, event->pull_number, markdown, error);
	return api_write(api, API_UPDATE, arena_printf(arena, "/issues/comments/%" PRIu64, id),
			 body_of(markdown), error);
}

void comment_report(struct api *api, const struct event *event, struct outcome *outcome)
{
	struct error error;

	/* A queue's run holds other pull requests too, and a deletion tested nothing. */
	if (!event->pull_number || !event->head_sha || !event->settings->comment ||
	    event->kind == EVENT_MERGE_GROUP || event->is_deletion)
		return;
	if (!write_report(api, event, outcome, &error))
		outcome_note(
			outcome, true, "The pull request's comment was not written. %s%s",
			error.message,
			api_was_denied(api)
				? ". A run from a fork cannot write comments, whatever permissions it "
				  "asks for."
				: "");
}
