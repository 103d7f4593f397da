/* event.h - what started this job, from the runner's variables and the event's payload. */
#ifndef KREPLAY_GITHUB_EVENT_H
#define KREPLAY_GITHUB_EVENT_H

#include "base/arena.h"
#include "base/json.h"
#include "github/settings.h"

#define QUEUE_PREFIX "gh-readonly-queue/"

enum event_kind {
	EVENT_BRANCH, /* a push, schedule or dispatch */
	EVENT_PULL_REQUEST,
	EVENT_COPIED_PULL, /* a push to pull-request/N */
	EVENT_COMMENT,
	EVENT_MERGE_GROUP,
	EVENT_WORKFLOW_RUN,
	EVENT_LOCAL, /* outside Actions */
};

/* Strings last as long as the event and the API, and may hold foreign text. */
struct event {
	enum event_kind kind;
	const char *head_sha;    /* the commit under test; for a pull request, not the test merge */
	const char *tested_sha;  /* the same, or the test merge where that is checked out */
	const char *author_sha;  /* the one whose message holds the author's flags */
	const char *parent_sha;  /* what it is built on, if the event says; else NULL */
	const char *base_branch; /* whose baseline this run compares with, or becomes */
	const char *default_branch;
	const char *workflow; /* whose runs make baselines; NULL for the one that is running */
	bool is_baseline_run;
	bool is_deletion; /* a push that removed its branch or tag */

	const char *message;  /* of author_sha; NULL unless the payload has it */
	const cJSON *commits; /* those pushed, oldest first; or NULL */
	uint64_t pull_number; /* 0 outside a pull request */
	const char *title;    /* or NULL */
	const cJSON *pull;    /* as GitHub has it now, once change_complete() could read it */

	const struct github_settings *settings;
	struct arena arena;
	const cJSON *payload;
};

/* Release the event whether or not these succeed. The first reads only the payload. */
bool event_read_payload(struct event *event, struct error *error);
bool event_read(struct event *event, const struct github_settings *settings, struct error *error);
/* Outside Actions, the settings and the checkout stand in for an event. */
void event_make_local(struct event *event, const struct github_settings *settings);
void event_release(struct event *event);

/* Whether the settings make pushes to this branch baseline runs. */
bool event_keeps_baselines(struct event *event, const char *branch);
/* Whether a run with this event name tested its branch's own code. A comment's run also stands on
 * the default branch, but may have tested a pull request. */
bool event_can_make_baseline(const char *name);

/* The N of a merge queue's branch, "gh-readonly-queue/BASE/pr-N-SHA"; else 0. */
uint64_t queue_branch_pull(const char *branch);

/* Takes the next entry off a list separated by commas or blanks; NULL at its end. */
const char *list_take_entry(struct arena *arena, const char **list);

#endif
