/* outcome.h - all that a run found. Stages add to it, the policy judges it, reports render it.
 *
 * Every string lives in the outcome's arena and may hold foreign text.
 */
#ifndef KREPLAY_FINDING_OUTCOME_H
#define KREPLAY_FINDING_OUTCOME_H

#include "base/alloc.h"
#include "base/arena.h"
#include "finding/benchmark_row.h"
#include "finding/dropped.h"
#include "finding/finding.h"
#include "finding/measurements.h"
#include "finding/relaid.h"
#include "finding/sharding.h"

enum verdict {
	VERDICT_PASS,
	VERDICT_ACCEPTED,
	VERDICT_FAIL,
	VERDICT_SKIPPED,
	VERDICT_BASELINE,
	VERDICT_ERROR,
};

struct note {
	bool warning;
	const char *text;
	bool about_inputs; /* it names inputs that differ, or that may */
};

/* Of results that agree within the tolerance, the element that is furthest from base's. */
struct largest_error {
	double error, base;
	const char *schedule, *buffer; /* NULL if there is none */
};

/* All zeros is an empty outcome. */
struct outcome {
	struct arena arena;
	VEC(struct finding) findings;
	VEC(struct note) notes; /* reports lead with them */
	bool compared;          /* if not, the counts below mean nothing */
	bool has_unread;        /* a note names files that may differ, and that gave no finding */
	bool has_old_hazard;    /* a note names a race or a like fault that both sides have */
	struct {
		size_t identical, source, code, broken, added, removed; /* distinct kernels */
		size_t unjudged; /* not regenerated, or not compiled in time */
		size_t compiled; /* compiler runs */
	} kernels;
	struct {
		size_t compared, launched;
		size_t judged;     /* results were found the same, different or broken */
		size_t fixed;      /* head removes a fault, so base has no results to go by */
		size_t unlaunched; /* changed, but --launch none */
	} schedules;
	struct {
		size_t identical, close, different, unjudged; /* schedules that changed */
		struct largest_error largest;
	} results;
	struct {
		size_t tried; /* schedules */
		VEC(struct dropped_family) dropped;
	} hard_inputs;
	VEC(struct relaid_buffer) relaid;
	struct {
		size_t compared, judged;
		VEC(struct benchmark_row) rows;
	} benchmarks;
	struct {
		size_t kernels, schedules, benchmarks;
	} ignored;                    /* as the configuration asks */
	uint64_t device_code_size[2]; /* of base's and head's build outputs, unpacked */
	struct measurements measured;
	enum device_kind device;
	const char *device_name; /* NULL if no device was opened */
	const char *compiler;    /* NULL if none was loaded */
	struct {
		const char *commit, *run_id, *url; /* each may be NULL */
		const char *description;           /* which commit and run, in words; or NULL */
	} baseline;
	const char *staged; /* the archive to upload as the baseline; or NULL */
	struct sharding sharding;

	enum verdict verdict;
	const char *why;       /* one sentence: why the run is green, red or an error */
	const char *next_step; /* what to do about it; may be NULL */
};

const char *finding_kind_name(enum finding_kind kind);
/* Returns FINDING_KIND_COUNT for an unknown name. */
enum finding_kind finding_kind_named(const char *name, size_t size);
const char *verdict_name(enum verdict verdict);
int verdict_exit_status(enum verdict verdict);

/* Copies the name. The result is valid until the next finding is added. */
struct finding *outcome_add(struct outcome *outcome, enum finding_kind kind, const char *name,
			    const char *format, ...) PRINTF_LIKE(4);
void outcome_note(struct outcome *outcome, bool warning, const char *format, ...) PRINTF_LIKE(3);
/* Sets the verdict and why. An error is final: later calls leave it, and its reason, alone. */
void outcome_conclude(struct outcome *outcome, enum verdict verdict, const char *format, ...)
	PRINTF_LIKE(3);

/* Copies it, if it is the largest so far. */
void outcome_add_error(struct outcome *outcome, struct largest_error error);

size_t outcome_count(const struct outcome *outcome, enum finding_kind kind);
/* Failing findings first, then by kind, then by the size of the change, then by name. */
void outcome_sort(struct outcome *outcome);
void outcome_release(struct outcome *outcome);

#endif
