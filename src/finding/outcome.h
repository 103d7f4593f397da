/* outcome.h - all that a run found. Stages add to it, the policy judges it, reports render it.
 *
 * Every string lives in the outcome's arena and may hold foreign text.
 */
#ifndef KREPLAY_FINDING_OUTCOME_H
#define KREPLAY_FINDING_OUTCOME_H

#include "base/alloc.h"
#include "base/arena.h"
#include "capture/origin.h"
#include "cuda/cpu_device.h"
#include "cuda/resources.h"
#include "finding/benchmark_row.h"
#include "finding/evidence.h"
#include "finding/measurements.h"
#include "finding/sharding.h"

/* Worst first. Each row: identifier, name, and the number that shards store, which never changes.
 */
#define FINDING_KINDS(ROW)                                                                         \
	ROW(BROKEN, "broken", 0)                                                                   \
	ROW(OUTPUT, "output", 1)                                                                   \
	ROW(EDGE, "edge", 10)                                                                      \
	ROW(SLOWER, "slower", 2)                                                                   \
	ROW(RESOURCES, "resources", 11)                                                            \
	ROW(CODE, "code", 3)                                                                       \
	ROW(SCHEDULE, "schedule", 4)                                                               \
	ROW(REMOVED, "removed", 5)                                                                 \
	ROW(FASTER, "faster", 6)                                                                   \
	ROW(SOURCE, "source", 7)                                                                   \
	ROW(UNCLEAR, "unclear", 8)                                                                 \
	ROW(ADDED, "added", 9)

#define FINDING_ENUM(id, name, stored) FINDING_##id,
enum finding_kind { FINDING_KINDS(FINDING_ENUM) FINDING_KIND_COUNT };

/* A set of kinds is a mask of these. */
#define KIND_BIT(kind) (1U << (kind))
#define ALL_KINDS (KIND_BIT(FINDING_KIND_COUNT) - 1)

enum subject { SUBJECT_KERNELS, SUBJECT_BENCHMARKS, SUBJECT_COUNT };

/* The CPU device's counts, on base and on head. */
struct cost {
	uint64_t base[CPU_COUNT_KINDS], head[CPU_COUNT_KINDS];
	bool sampled;
};

struct finding {
	enum finding_kind kind;
	enum subject subject;
	const char *name;    /* of the kernel, schedule, file or benchmark */
	const char *message; /* one line that does not repeat the kind or name */
	/* NULL or zero where they do not apply: */
	const char *schedule;
	const char *base, *head; /* kernel ids */
	const char *reason;      /* for `broken`: compile-error, timeout, memory, crash, ... */
	const char *detail;      /* a few lines: a diff, or the compiler's words */
	struct origin origin;
	const struct resources *base_resources, *head_resources;
	const struct cost *cost;
	const struct source_edit *edits;
	size_t edit_count;
	const char *fusions; /* a line for each set of launches that was fused or split */
	const struct html_detail *html_detail; /* only if the settings ask for it */
	double occupancy[2];                   /* on base and head, from 0 to 1 */
	bool has_occupancy;
	bool has_change;
	double change;  /* head / base - 1 */
	unsigned hides; /* for `unclear`: the kinds that could not be ruled out */
	bool advisory;  /* reported, but fails under no list */
	bool gated;     /* past --count-threshold, so it fails under every list but `none` */
	bool undone;    /* for `unclear`: work was left, so the run cannot be green */
	bool unread;    /* for `unclear`: it differs, so hiding even a default kind is an error */
	/* In a shard, for `merge`: which pair of kernels, and the schedule that gave its cost. */
	const char *pair, *counted_in;
	/* Set by the policy: */
	bool fails;
	bool accepted; /* it would have failed but for the commit's flags */
};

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

/* All zeros is an empty outcome. */
struct outcome {
	struct arena arena;
	VEC(struct finding) findings;
	VEC(struct note) notes; /* reports lead with them */
	bool compared;          /* if not, the counts below mean nothing */
	bool has_unread;        /* a note names files that may differ, and that gave no finding */
	struct {
		size_t identical, source, code, broken, added, removed; /* distinct kernels */
		size_t unjudged; /* not regenerated, or not compiled in time */
		size_t compiled; /* compiler runs */
	} kernels;
	struct {
		size_t compared, launched;
		size_t judged;     /* results were found the same, different or broken */
		size_t unlaunched; /* changed, but --launch none */
	} schedules;
	struct {
		size_t compared, judged;
		VEC(struct benchmark_row) rows;
	} benchmarks;
	struct {
		size_t kernels, schedules, benchmarks;
	} ignored; /* as the configuration asks */
	struct measurements measured;
	const char *device;      /* "cpu" or "gpu" */
	const char *device_name; /* NULL if no device was opened */
	const char *compiler;    /* NULL if none was loaded */
	struct {
		const char *commit, *run_id, *url; /* each may be NULL */
		const char *description;           /* which commit and run, in words; or NULL */
	} baseline;
	const char *staged; /* a folder to upload in the place of the capture; or NULL */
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

size_t outcome_count(const struct outcome *outcome, enum finding_kind kind);
/* Failing findings first, then by kind, then by the size of the change, then by name. */
void outcome_sort(struct outcome *outcome);
void outcome_release(struct outcome *outcome);

#endif
