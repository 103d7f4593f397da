#include "finding/names.h"

#define NAME(id, name) [id] = (name),
#define KIND_NAME(id, name, stored) [STATUS_FOUND + FINDING_##id] = (name),

const char *const reason_names[REASON_COUNT] = { REASONS(NAME) };
const char *const device_kind_names[DEVICE_KIND_COUNT] = { DEVICE_KINDS(NAME) };
const char *const row_status_names[STATUS_COUNT] = { STATUSES(NAME) FINDING_KINDS(KIND_NAME) };
const char *const node_state_names[NODE_STATE_COUNT] = { NODE_STATES(NAME) };
const char *const ranking_names[RANKING_COUNT] = { RANKINGS(NAME) };
