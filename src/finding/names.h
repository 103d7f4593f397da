/* names.h - the closed sets of names in reports, each an enum with one table.
 *
 * Apart from the kinds, 0 is none and its name is NULL.
 */
#ifndef KREPLAY_FINDING_NAMES_H
#define KREPLAY_FINDING_NAMES_H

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

#define NAMED_ENUM(id, name) id,

/* Of `broken`, then of a search's candidate, then of `resources`. */
#define REASONS(ROW)                                                                               \
	ROW(REASON_COMPILE_ERROR, "compile-error")                                                 \
	ROW(REASON_TIMEOUT, "timeout")                                                             \
	ROW(REASON_MEMORY, "memory")                                                               \
	ROW(REASON_CRASH, "crash")                                                                 \
	ROW(REASON_FAULT, "fault")                                                                 \
	ROW(REASON_BENCHMARK, "benchmark")                                                         \
	ROW(REASON_WRONG, "wrong")                                                                 \
	ROW(REASON_SPILL, "spill")                                                                 \
	ROW(REASON_STACK, "stack")                                                                 \
	ROW(REASON_FP64, "fp64")                                                                   \
	ROW(REASON_OCCUPANCY, "occupancy")                                                         \
	ROW(REASON_REGISTERS, "registers")                                                         \
	ROW(REASON_SHARED, "shared")                                                               \
	ROW(REASON_SIZE, "size")
enum reason { REASON_NONE, REASONS(NAMED_ENUM) REASON_COUNT };
extern const char *const reason_names[REASON_COUNT];

#define DEVICE_KINDS(ROW) ROW(ON_CPU, "cpu") ROW(ON_GPU, "gpu")
enum device_kind { ON_NO_DEVICE, DEVICE_KINDS(NAMED_ENUM) DEVICE_KIND_COUNT };
extern const char *const device_kind_names[DEVICE_KIND_COUNT];

/* Of a benchmark or a timing. One that gave a finding has STATUS_FOUND plus that finding's kind. */
#define STATUSES(ROW)                                                                              \
	ROW(STATUS_SAME, "same") ROW(STATUS_IGNORED, "ignored") ROW(STATUS_SKIPPED, "skipped")
enum row_status {
	STATUS_NONE,
	STATUSES(NAMED_ENUM) STATUS_FOUND,
	STATUS_COUNT = STATUS_FOUND + FINDING_KIND_COUNT
};
extern const char *const row_status_names[STATUS_COUNT];

/* What became of a launch. */
#define NODE_STATES(ROW)                                                                           \
	ROW(NODE_SAME, "same")                                                                     \
	ROW(NODE_CHANGED, "changed")                                                               \
	ROW(NODE_GONE, "gone")                                                                     \
	ROW(NODE_NEW, "new")                                                                       \
	ROW(NODE_FUSED, "fused")                                                                   \
	ROW(NODE_SPLIT, "split")
enum node_state { NODE_UNKNOWN, NODE_STATES(NAMED_ENUM) NODE_STATE_COUNT };
extern const char *const node_state_names[NODE_STATE_COUNT];

#define RANKINGS(ROW) ROW(RANKED_BY_TIME, "time") ROW(RANKED_BY_COUNTS, "counts")
enum ranking { NOT_RANKED, RANKINGS(NAMED_ENUM) RANKING_COUNT };
extern const char *const ranking_names[RANKING_COUNT];

#endif
