/* flags.h - what an author says in a commit message or a pull request's title. */
#ifndef KREPLAY_COMPARE_FLAGS_H
#define KREPLAY_COMPARE_FLAGS_H

#include "compare/outcome.h"

/* All zeros: no flags. */
struct flags {
	bool skip;                     /* [skip_process_replay] */
	bool run;                      /* [run_process_replay], bare or with a list */
	bool pr;                       /* [PR], which only assert-when-flagged heeds */
	unsigned kinds[SUBJECT_COUNT]; /* what [run_process_replay] covers */
	char unknown[48];              /* a listed word that names nothing, and so covers nothing */
};

/* Adds the flags in `text`, which may be NULL, in any letter case. */
void flags_scan(struct flags *flags, const char *text);

#endif
