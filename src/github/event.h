/* event.h - what started this job, from the runner's variables and the event's payload. */
#ifndef KREPLAY_GITHUB_EVENT_H
#define KREPLAY_GITHUB_EVENT_H

#include "base/arena.h"
#include "base/json.h"

/* Strings last until event_release(), and may hold foreign text. */
struct event {
	const char *head_sha;    /* the commit under test; for a pull request, not the test merge */
	const char *base_branch; /* whose baseline this run compares with, or becomes */
	bool base_keeps_baselines;
	bool is_baseline_run;
	bool is_deletion; /* a push that removed its branch or tag */

	const char *message;  /* the head commit's; NULL unless the payload has it */
	const cJSON *commits; /* those pushed, oldest first; or NULL */
	uint64_t pull_number; /* 0 outside a pull request */
	const char *title;    /* as it was when the event happened; or NULL */

	struct arena arena;
	cJSON *payload;
};

/* `baseline_branches` lists names or patterns; NULL means the default branch. Release the event
 * whether or not this succeeds. */
bool event_read(struct event *event, const char *baseline_branches, struct error *error);
void event_release(struct event *event);

/* Whether a run with this event name tested its branch's own code. A comment's run also stands on
 * the default branch, but may have tested a pull request. */
bool event_can_make_baseline(const char *name);

#endif
