#include "finding/names.h"

#include "finding/dropped.h"

#define NAME(id, name) [id] = (name),
#define CAUSE_NAME(id, name, words) [id] = (name),
#define CAUSE_WORDS(id, name, words) [id] = (words),
#define KIND_NAME(id, name, stored) [STATUS_FOUND + FINDING_##id] = (name),

const char *const reason_names[REASON_COUNT] = { REASONS(NAME) };
const char *const device_kind_names[DEVICE_KIND_COUNT] = { DEVICE_KINDS(NAME) };
const char *const row_status_names[STATUS_COUNT] = { STATUSES(NAME) FINDING_KINDS(KIND_NAME) };
const char *const node_state_names[NODE_STATE_COUNT] = { NODE_STATES(NAME) };
const char *const ranking_names[RANKING_COUNT] = { RANKINGS(NAME) };
const char *const drop_cause_names[DROP_CAUSE_COUNT] = { DROP_CAUSES(CAUSE_NAME) };
const char *const drop_cause_words[DROP_CAUSE_COUNT] = { DROP_CAUSES(CAUSE_WORDS) };
