/* table.h - a map from the driver's handles to the hook's records. NULL is an empty one. */
#ifndef KREPLAY_RECORDER_HOOK_TABLE_H
#define KREPLAY_RECORDER_HOOK_TABLE_H

typedef void *handle_table;

/* NULL if the handle is absent. */
void *table_get(handle_table *table, const void *handle);
/* Returns the value that the handle had. A value of NULL removes it. Needs the journal's lock. */
void *table_set(handle_table *table, const void *handle, void *value);

#endif
