/* dropped.h - a family of hard inputs that a schedule was not judged on, in whole or in part. */
#ifndef KREPLAY_FINDING_DROPPED_H
#define KREPLAY_FINDING_DROPPED_H

#include "launch/families.h"

/* Each row: identifier, name, and words to follow "where". */
#define DROP_CAUSES(ROW)                                                                           \
	ROW(DROP_BUDGET, "budget", "--edge-budget or --time-budget ran out")                       \
	ROW(DROP_DEVICE, "device", "the device could not run them")                                \
	ROW(DROP_UNLIKE, "unlike-inputs", "base and head do not read the same inputs")             \
	ROW(DROP_UNTYPED, "untyped", "an input's type or valid range is not known")                \
	ROW(DROP_BASE_FAILS, "base-fails", "base faults on them")                                  \
	ROW(DROP_MEANINGLESS, "meaningless", "base's own results are meaningless")                 \
	ROW(DROP_SKIPPED, "skipped", "skip-inputs turns them off")

#define DROP_ENUM(id, name, words) id,
enum drop_cause { DROP_NONE, DROP_CAUSES(DROP_ENUM) DROP_CAUSE_COUNT };
extern const char *const drop_cause_names[DROP_CAUSE_COUNT],
	*const drop_cause_words[DROP_CAUSE_COUNT];

struct dropped_family {
	const char *schedule;
	enum family family;
	enum drop_cause cause;
};

#endif
