/* What people write: `/ok to test` in a comment, and the flags of a message or title. */
#include "../target.h"
#include "base/strbuf.h"
#include "finding/commit_tags.h"
#include "github/ok_to_test.h"

static bool approves(struct approval approval)
{
	return approval.form == APPROVAL_BARE || approval.form == APPROVAL_SHA;
}

/* As GitHub's "Quote reply" makes it. */
static bool approves_when_quoted(const char *text)
{
	struct strbuf quoted = STRBUF_INIT;

	strbuf_puts(&quoted, "> ");
	for (; *text; text++) {
		strbuf_putc(&quoted, *text);
		if (*text == '\n' || (*text == '\r' && text[1] != '\n'))
			strbuf_puts(&quoted, "> ");
	}
	bool approved = approves(approval_find(quoted.data));

	strbuf_release(&quoted);
	return approved;
}

bool fuzz_one(struct span input)
{
	struct approval approval = approval_find(input.data);
	struct commit_tags flags = { 0 };

	EXPECT(!approves(approval) || strcasestr(input.data, "/ok"));
	if (approval.form == APPROVAL_SHA)
		EXPECT(strlen(approval.sha) >= SHORTEST_SHA &&
		       strcasestr(input.data, approval.sha));
	EXPECT(!approves_when_quoted(input.data));

	commit_tags_scan(&flags, input.data);
	EXPECT((flags.skip || flags.quoted.skip) ==
	       !!strcasestr(input.data, "[skip_process_replay]"));
	EXPECT((flags.pr || flags.quoted.pr) == !!strcasestr(input.data, "[pr]"));
	EXPECT(!flags.run || strcasestr(input.data, "[run_process_replay"));
	EXPECT(flags.run || !(flags.kinds[SUBJECT_KERNELS] | flags.kinds[SUBJECT_BENCHMARKS]));
	return approval.form != APPROVAL_NONE || flags.skip || flags.run || flags.pr;
}
