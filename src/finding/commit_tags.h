/* commit_tags.h - what an author says in a commit message or a pull request's title. */
#ifndef KREPLAY_FINDING_COMMIT_TAGS_H
#define KREPLAY_FINDING_COMMIT_TAGS_H

#include "finding/outcome.h"

/* All zeros: no flags. */
struct commit_tags {
	bool skip;                     /* [skip_process_replay] */
	bool run;                      /* [run_process_replay], bare or with a list */
	bool pr;                       /* [PR], which only assert-when-flagged heeds */
	unsigned kinds[SUBJECT_COUNT]; /* what [run_process_replay] covers, bare or by subject */
	unsigned named;                /* the kinds that its list names */
	char unknown[48];              /* a listed word that names nothing, and so covers nothing */
	struct {
		bool skip, run, pr;
	} quoted; /* seen in a quotation, where they do not count */
	/* What the flags of other changes excuse, which the baseline lacks: see policy_add_other().
	 * Those ahead in a merge queue count. Those beneath in a stack only cast doubt, since this
	 * change has had no check of its own. */
	struct {
		unsigned kinds[SUBJECT_COUNT]; /* unless they always fail */
		unsigned named;                /* even then */
		bool are_beneath;
	} others;
};

/* Adds the flags in `text`, which may be NULL, in any letter case. A quotation is a Markdown code
 * span, fenced block or > line, or the subject that Revert "..." or Reapply "..." repeats. */
void commit_tags_scan(struct commit_tags *flags, const char *text);

#endif
