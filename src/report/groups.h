/* groups.h - findings by cause.
 *
 * Findings of one kind and one effect on the verdict form a group if they got the same edit or,
 * having none, agree in the fields that tell their cause. An edit that left some kernel's machine
 * code as it was explains little, so a kernel that has others goes by those.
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
	bool same_words;    /* the edit that they share changed the same words in each */
	bool of_one_template, of_one_name;
	/* These are one line each, and may be foreign text. */
	const char *what;   /* "a barrier was removed"; NULL for things that came or went */
	const char *where;  /* "7 kernels", or the name of the one member */
	const char *title;  /* "a barrier was removed in 7 kernels" */
	bool titled;        /* if not, the title is only the name of the one member */
	const char *remark; /* what the title leaves to be said; may be NULL */
	const char *cause;  /* for reading without the title */

	const struct group *follows; /* the changed schedules that explain these kernels; or NULL */
	size_t followers;            /* groups */
	bool explains_failure;       /* a member is in a schedule that went wrong or slowed down */
};

/* Borrows from the outcome, which must not change meanwhile. */
struct groups {
	struct arena arena;
	struct group *items; /* in order of consequence; followers after the rest */
	size_t count, capacity;
	const struct finding *costliest; /* has the largest rise, followers aside; or NULL */
};

struct groups groups_of(const struct outcome *outcome);
void groups_release(struct groups *groups);

/* Whether its members have nothing to say that its cause does not, so that names will do. */
static inline bool group_is_uniform(const struct group *group)
{
	return group->example->kind == FINDING_SOURCE ||
	       (group->same_messages && !group->edit_count && !group->example->fusions);
}

/* Whether it holds a slowdown or the largest rise, so that no report may fold it or leave it out.
 */
bool group_is_costliest(const struct groups *groups, const struct group *group);

/* The line of the repository that best stands for the group; its file is NULL if none does. */
struct origin group_origin(const struct group *group);

#endif
