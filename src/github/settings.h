/* settings.h - what the user chooses about GitHub. Strings are NULL unless given. */
#ifndef KREPLAY_GITHUB_SETTINGS_H
#define KREPLAY_GITHUB_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum if_stale { IF_STALE_WARN, IF_STALE_WAIT, IF_STALE_CAPTURE, IF_STALE_FAIL };
enum if_none { IF_NONE_SKIP, IF_NONE_FAIL };

struct github_settings {
	const char *repository; /* "owner/name" */
	uint64_t pull;          /* with `sha`, what a comment's run tests */
	const char *sha;
	bool comment;

	const char *artifact_name;
	const char *workflow;          /* a file or an id */
	const char *baseline_branches; /* names or patterns */
	const char *base_branch;
	uint64_t baseline_run;
	enum if_none if_none;
	enum if_stale if_stale;
	double wait_seconds;

	const char *vetters; /* logins */
	bool require_full_sha;
	const char *status_context;
	const char *job_result, *verdict;
};

#endif
