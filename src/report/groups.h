/* groups.h - findings by cause.
 *
 * Findings of one kind and one effect on the verdict form a group if they got the same edit or,
 * having none, say the same but for names and numbers. An edit that left some kernel's machine code
 * as it was explains little, so a kernel that has others goes by those.
 */
#ifndef KREPLAY_REPORT_GROUPS_H
#define KREPLAY_REPORT_GROUPS_H

#include "finding/outcome.h"

enum { GROUP_MOST_EDITS = 2 };

struct group {
	const struct finding *example;
	const struct finding **members; /* worst first */
	size_t count;
	/* Of the example: the edit that all share, then any that no other group is about. */
	const struct source_edit *edits[GROUP_MOST_EDITS];
	size_t edit_count;
	size_t further;     /* members that have such further edits */
	bool same_messages; /* as the example's, on every member */
	bool of_one_template;
	const char *title; /* the member's name if it is alone, else as in "7 kernels" */
	const char *cause; /* one line; may be foreign text, as the title may */
};

/* Borrows from the outcome, which must not change meanwhile. */
struct groups {
	struct arena arena;
	struct group *items; /* failing ones first, then by kind, then the worst */
	size_t count, capacity;
};

struct groups groups_of(const struct outcome *outcome);
void groups_release(struct groups *groups);

/* Whether its members have nothing to say that its cause does not, so that names will do. */
static inline bool group_is_uniform(const struct group *group)
{
	return group->example->kind == FINDING_SOURCE ||
	       (group->same_messages && !group->edit_count && !group->example->fusions);
}

/* The line of the repository that best stands for the group; its file is NULL if none does. */
struct origin group_origin(const struct group *group);

#endif
