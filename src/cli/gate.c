/* gate.c - `kreplay gate`: whether a comment allows a pull request's commit to be tested. */
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "github/comment.h"
#include "github/event.h"
#include "github/http.h"
#include "github/ok_to_test.h"
#include "github/publish.h"
#include "github/status.h"
#include "report/annotations.h"

struct gate {
	const struct github_settings *settings;
	struct api *api;
	struct event event;
	struct error error;
	struct approval approval;
	const cJSON *comment;
	uint64_t pull_number;
	const char *head_sha;
	const char *refusal; /* in our own words; NULL while nothing speaks against it */
	bool can_be_retyped;
};

/* From the payload alone, so that an ordinary comment costs no call. */
static const char *find_command(struct gate *gate)
{
	const cJSON *issue = json_get(gate->event.payload, "issue");

	gate->comment = json_get(gate->event.payload, "comment");
	gate->pull_number = api_number(issue, "number");
	gate->approval = approval_find(json_get_string(gate->comment, "body"));
	if (!text_equal(getenv("GITHUB_EVENT_NAME"), "issue_comment") ||
	    !text_equal(json_get_string(gate->event.payload, "action"), "created"))
		return "only a newly created comment counts";
	if (!json_get(issue, "pull_request") || !gate->pull_number)
		return "the comment is not on a pull request";
	if (gate->approval.form == APPROVAL_QUOTED)
		return "the command stands in a quote, in code or in HTML";
	return gate->approval.form == APPROVAL_NONE ? "no line of the comment is `/ok to test`"
						    : NULL;
}

static bool is_vetter(struct gate *gate, const char *login)
{
	const char *list = gate->settings->vetters ? gate->settings->vetters : "";

	for (const char *entry; (entry = list_take_entry(&gate->event.arena, &list));)
		if (strcasecmp(entry + (*entry == '@'), login) == 0)
			return true;
	return false;
}

/* The payload's author_association hides a member whose membership is private. */
static bool check_writer(struct gate *gate)
{
	const char *login = json_get_string(json_get(gate->comment, "user"), "login");
	struct arena *arena = api_arena(gate->api);

	if (!login || !*login)
		return error_set(&gate->error, "the event lacks comment.user.login");
	if (is_vetter(gate, login))
		return true;
	const cJSON *reply = api_get(
		gate->api,
		arena_printf(arena, "/collaborators/%s/permission", http_escape(arena, login)),
		REPLY_PERMISSION, &gate->error);
	const char *permission = json_get_string(reply, "permission");

	if (!text_equal(permission, "admin") && !text_equal(permission, "write"))
		gate->refusal =
			"the comment's author has no write access, and is not listed in `vetters`";
	return reply || api_refusal(gate->api) == HTTP_NOT_FOUND;
}

static bool is_from_fork(const cJSON *pull)
{
	uint64_t head = api_number(json_get(json_get(pull, "head"), "repo"), "id");

	return !head || head != api_number(json_get(json_get(pull, "base"), "repo"), "id");
}

static const char *check_sha(const struct gate *gate, const cJSON *pull)
{
	const struct approval *approval = &gate->approval;

	if (approval->form == APPROVAL_GARBLED)
		return "only one commit's sha, of 7 to 40 digits, may follow the command";
	if (approval->form == APPROVAL_SHA && !text_starts(gate->head_sha, approval->sha))
		return "that commit is not the pull request's head";
	if (gate->settings->require_full_sha && strlen(approval->sha) < FULL_SHA)
		return "this repository asks for all 40 digits of the commit's sha";
	if (approval->form == APPROVAL_BARE && is_from_fork(pull))
		return "a pull request from a fork needs its commit's sha, since its author could "
		       "push in the meantime";
	return NULL;
}

static bool check_pull(struct gate *gate)
{
	const char *path = arena_printf(api_arena(gate->api), "/pulls/%" PRIu64, gate->pull_number);
	const cJSON *pull = api_get(gate->api, path, REPLY_PULL_STATE, &gate->error);

	if (!pull)
		return false;
	gate->head_sha = api_sha(json_get_string(json_get(pull, "head"), "sha"));
	if (strlen(gate->head_sha) != FULL_SHA)
		return error_set(&gate->error, "GitHub's reply to %s names no head commit", path);
	if (!text_equal(json_get_string(pull, "state"), "open")) {
		gate->refusal = "the pull request is not open";
		return true;
	}
	gate->refusal = check_sha(gate, pull);
	gate->can_be_retyped = gate->refusal != NULL;
	return true;
}

static bool decide(struct gate *gate)
{
	if (!event_read_payload(&gate->event, &gate->error))
		return false;
	gate->refusal = find_command(gate);
	if (!gate->refusal && !check_writer(gate))
		return false;
	return gate->refusal || check_pull(gate);
}

static void react(struct gate *gate, const char *content)
{
	const char *path =
		arena_printf(api_arena(gate->api), "/issues/comments/%" PRIu64 "/reactions",
			     api_number(gate->comment, "id"));
	cJSON *body = cJSON_CreateObject();

	json_add_text(body, "content", content);
	if (!api_write(gate->api, API_SET, path, body, &gate->error))
		annotations_print_problem(stdout, LEVEL_WARNING,
					  "No reaction could be added to the comment",
					  gate->error.message);
}

/* The line stands in a code block, so the answer cannot itself pass for a command. */
static void answer(struct gate *gate)
{
	const char *text =
		arena_printf(api_arena(gate->api),
			     "No test was started: %s. Once you have reviewed the present "
			     "head, comment:\n\n```\n/ok to test %s\n```\n",
			     gate->refusal, gate->head_sha);

	printf("To allow the present head: /ok to test %s\n", gate->head_sha);
	react(gate, "confused");
	if (!comment_post(gate->api, gate->pull_number, text, &gate->error))
		annotations_print_problem(stdout, LEVEL_WARNING,
					  "The comment could not be answered", gate->error.message);
}

static bool allow(struct gate *gate)
{
	struct status pending = { "pending", "Allowed by a comment; the test is running." };

	if (!publish_outputs(arena_printf(api_arena(gate->api),
					  "sha=%s\npr=%" PRIu64 "\nallowed=true\n", gate->head_sha,
					  gate->pull_number),
			     &gate->error))
		return false;
	printf("Allowed: commit %s of pull request %" PRIu64 ".\n", gate->head_sha,
	       gate->pull_number);
	react(gate, "+1");
	if (!status_set(gate->api, gate->head_sha, gate->settings->status_context, pending,
			&gate->error))
		annotations_print_problem(stdout, LEVEL_WARNING,
					  "The pending status could not be set",
					  gate->error.message);
	return true;
}

int command_gate(const struct options *options)
{
	struct gate gate = { .settings = &options->github, .api = api_new(NULL) };
	bool decided = decide(&gate), allowed = decided && !gate.refusal;
	struct error ignored;

	if (!allowed)
		publish_outputs("allowed=false\n", &ignored);
	if (decided && !allowed)
		printf("Not allowed: %s.\n", gate.refusal);
	if (gate.can_be_retyped)
		answer(&gate);
	bool ok = decided && (!allowed || allow(&gate));

	if (!ok)
		annotations_print_problem(stdout, LEVEL_ERROR, "Not allowed", gate.error.message);
	event_release(&gate.event);
	api_free(gate.api);
	return ok ? EXIT_PASSED : EXIT_TROUBLE;
}
