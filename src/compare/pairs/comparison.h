/* comparison.h - what the stages of compare_captures() share. Private to this folder. */
#ifndef KREPLAY_COMPARE_PAIRS_COMPARISON_H
#define KREPLAY_COMPARE_PAIRS_COMPARISON_H

#include "base/map.h"
#include "compare/code/machine_code.h"
#include "compare/graph/schedule_diff.h"
#include "compare/pairs/settings.h"
#include "finding/outcome.h"
#include "launch/devices.h"

/* A distinct kernel of head and what it stands for on base. One of them may be NULL. */
struct kernel_pair {
	struct digest key[SIDES];
	const struct kernel *sides[SIDES];
	const struct schedule *schedule;      /* the first that launches it; or NULL */
	const struct op *first_launch[SIDES]; /* or NULL; head's stands in if base has none */
	bool same_inputs;
	bool needs_builds; /* for more than its verdict, so it takes no shortcut */
	bool proven_same;  /* by a shortcut, and so perhaps never built */
	bool judged;
	bool borrowed;  /* another shard reports it */
	bool elsewhere; /* and this one has no need of it */
	struct kernel_verdict verdict;
	size_t launches; /* on head; and over those that ran: */
	uint64_t instructions;
	double seconds;
	struct cost *cost;                 /* NULL until it has been counted */
	const struct schedule *counted_in; /* of head */
};

/* A schedule of head. If it has no partner on base, pairing.sides[BASE] is NULL. */
struct schedule_pair {
	struct pairing pairing;
	struct kernel_pair **kernels; /* per op of head; NULL for a copy or fill */
	struct schedule_diff diff;
	bool rivals; /* two candidates of a search: only results and cost are compared */
	bool changed, to_launch, to_time;
	bool outliers;     /* its seeded integers had some */
	struct cost *cost; /* NULL until it has been counted */
};

struct comparison {
	const struct capture *sides[SIDES];
	const struct compare_settings *settings;
	struct outcome *outcome;
	struct error error; /* why a stage returned false */
	struct arena arena;
	struct builder *builder, *search_builder;
	struct devices devices;
	bool compilers_differ;
	bool has_schedules;  /* head has, or had until they were set aside */
	bool profiling;      /* there is only a head */
	size_t undone;       /* things that --time-budget left */
	size_t disassembled; /* kernels */

	const struct schedule **partners[SIDES]; /* per schedule: the other side's, or NULL */
	VEC(struct schedule_pair) schedules;
	VEC(struct kernel_pair *) kernels;
	struct map kernels_by_key;
	struct map known[SIDES];  /* identity -> a kernel of that side */
	struct map paired[SIDES]; /* the same, for kernels that are in some pair */
	struct map loans;         /* a kernel that base borrowed, by address -> struct loan */
};

/* Whether what head lacks was removed, rather than not run. */
static inline bool comparison_head_is_whole(const struct comparison *comparison)
{
	return !comparison->sides[HEAD]->partial && !comparison->sides[HEAD]->exit_status;
}

/* A finding's origin must outlive the capture that it came from. */
static inline void finding_locate(struct outcome *outcome, struct finding *finding,
				  struct origin origin)
{
	finding->origin =
		(struct origin){ arena_strdup(&outcome->arena, origin.file), origin.line };
}

/* schedules.c */
/* Leaves out the candidates of searches. */
void schedules_pair(struct comparison *comparison);
/* `base` may be NULL in both. */
void schedules_add_pair(struct comparison *comparison, const struct schedule *base,
			const struct schedule *head);
struct schedule_pair schedule_pair_of_rivals(const struct schedule *base,
					     const struct schedule *head, struct arena *arena);
void schedules_report(struct comparison *comparison);
/* Makes `finding` one about this schedule. */
struct finding *schedule_finding(struct outcome *outcome, const struct schedule *schedule,
				 struct finding *finding);

/* unstable.c */
/* Why a schedule may differ though nothing changed; NULL if it should not. Accepts NULL. */
const char *unstable_reason(const struct schedule *schedule);
/* Whether the launches are the same, but base's recorder did not follow all their pointers, and so
 * found other inputs and outputs. If so, a note says that those are not compared. */
bool unstable_base_predates(struct comparison *comparison, const struct schedule *base,
			    const struct schedule *head);
/* Whether a launch and its partner may have different kernels by chance. */
bool unstable_kernels_may_differ(const struct pairing *pairing, size_t head_op);
/* Reports the difference of such a schedule as `unclear`, and keeps it from being launched. */
void unstable_report(struct comparison *comparison, struct schedule_pair *pair);
void unstable_note_gaps(struct comparison *comparison);

/* kernels.c */
void kernels_index(struct comparison *comparison);
struct kernel_pair *kernels_note_pair(struct comparison *comparison, const struct kernel *base,
				      const struct kernel *head, const struct schedule *schedule);
/* After the schedules: pairs the kernels that none of them launches. */
void kernels_pair_unscheduled(struct comparison *comparison);

/* kernel_verdicts.c */
/* Builds what it takes to judge the pairs, and whatever else the builder was asked for. */
bool kernels_build(struct comparison *comparison);
void kernels_judge(struct comparison *comparison);

/* sharding.c. Both do nothing without --shard. */
/* Once all is paired: drops the other shards' schedules, and marks their kernels. */
void sharding_divide(struct comparison *comparison);
/* After a pair was reported, with findings from that one on. */
void sharding_note_pair(struct comparison *comparison, const struct kernel_pair *pair,
			size_t first_finding);

/* kernel_report.c */
void kernels_report(struct comparison *comparison);

/* explain.c. Adds evidence to the finding about a pair. */
void explain_kernel(struct comparison *comparison, const struct kernel_pair *pair,
		    struct finding *finding);
void explain_schedule(struct comparison *comparison, const struct schedule_pair *pair,
		      struct finding *finding);

/* launching.c */
/* Settles which device the reports name, and opens it if it is a GPU. */
bool launching_prepare(struct comparison *comparison);
bool launching_open(struct comparison *comparison);
/* Launches the pairs that are to be, from that one on. */
bool launching_run(struct comparison *comparison, size_t first_pair);
void launching_close(struct comparison *comparison);

/* results.c. Launches both sides and reports what their results show. */
bool results_judge(struct comparison *comparison, struct schedule_pair *pair, struct device *device,
		   struct error *error);
void results_report_unjudged(struct outcome *outcome, const struct schedule *head, const char *why);

/* searches.c. Adds the pairs of schedules that their winners make. */
bool searches_run(struct comparison *comparison);

/* One file each. */
bool timing_judge(struct comparison *comparison);
void profile_report(struct comparison *comparison);
bool reproducers_write(struct comparison *comparison);

#endif
