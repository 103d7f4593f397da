/* An event's name on the first line, and then its payload. */
#include "github/event.h"
#include "../target.h"
#include "base/text.h"

#define SHA "0123456789abcdef0123456789abcdef01234567"

/* It goes into URLs and outputs. */
static bool is_sha(const char *text)
{
	return text && (strlen(text) == 40 || strlen(text) == 64) &&
	       !text[strspn(text, SHA "ABCDEF")];
}

bool fuzz_one(struct span input)
{
	struct arena arena = { 0 };
	struct span line = { 0 };
	struct event event;
	struct error error = { "" };

	span_take_line(&input, &line);
	const char *name = arena_copy(&arena, line.data, line.size);
	struct github_settings settings = { .sha = text_equal(name, "issue_comment") ? SHA : NULL };

	setenv("GITHUB_EVENT_NAME", name, true);
	setenv("GITHUB_EVENT_PATH", fuzz_file("event.json", input), true);
	setenv("GITHUB_REF", "refs/heads/master", true);
	setenv("GITHUB_SHA", SHA, true);
	bool ok = fuzz_judge(event_read(&event, &settings, &error), &error);

	EXPECT(!ok || (is_sha(event.head_sha) && is_sha(event.tested_sha)));
	if (ok && event.is_baseline_run)
		EXPECT(event_can_make_baseline(name) && !event.pull_number &&
		       text_equal(event.base_branch, event.default_branch));
	event_release(&event);
	arena_release(&arena);
	return ok;
}
