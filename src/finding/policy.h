/* policy.h - the only place that decides what fails. */
#ifndef KREPLAY_FINDING_POLICY_H
#define KREPLAY_FINDING_POLICY_H

#include "finding/commit_tags.h"

enum policy_mode { POLICY_ACCEPT_WHEN_FLAGGED, POLICY_ASSERT_WHEN_FLAGGED };

#define DEFAULT_FAIL_ON (ALL_KINDS & ~(KIND_BIT(FINDING_ADDED) | KIND_BIT(FINDING_UNCLEAR)))

struct policy {
	enum policy_mode mode;
	unsigned fail_on;     /* 0 only reports */
	bool explicit;        /* the user listed the kinds, so one that is hidden is an error */
	unsigned always_fail; /* these fail unless a flag names them; a hidden one is an error */
};

/* Reads a list of kinds, or "none". */
bool policy_parse_kinds(unsigned *kinds, const char *list, struct error *error);
/* Reads a --fail-on list. */
bool policy_set_fail_on(struct policy *policy, const char *list, struct error *error);

/* The kinds that the commit's flags keep from failing. */
unsigned policy_excused_kinds(const struct policy *policy, const struct commit_tags *flags,
			      enum subject subject);

/* Adds to flags->others what another change's flags excuse. */
void policy_add_other(const struct policy *policy, const struct commit_tags *other,
		      struct commit_tags *flags);

/* Marks and sorts the findings of a comparison, and concludes the outcome. */
void policy_apply(const struct policy *policy, const struct commit_tags *flags,
		  struct outcome *outcome);

#endif
