#include "recorder/hook/table.h"

#include <search.h>
#include <stdlib.h>

#include "recorder/hook/journal.h"

struct row {
	const void *handle;
	void *value;
};

static int row_order(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct row *)left)->handle;
	uintptr_t b = (uintptr_t)((const struct row *)right)->handle;

	return (a > b) - (a < b);
}

static struct row *find_row(handle_table *table, const void *handle)
{
	struct row **found = tfind(&(struct row){ handle, NULL }, table, row_order);

	return found ? *found : NULL;
}

void *table_get(handle_table *table, const void *handle)
{
	struct row *row = find_row(table, handle);

	return row ? row->value : NULL;
}

void *table_set(handle_table *table, const void *handle, void *value)
{
	struct row *row = find_row(table, handle);
	void *old = row ? row->value : NULL;

	if (row && value) {
		row->value = value;
	} else if (row) {
		tdelete(row, table, row_order);
		free(row);
	} else if (value && (row = journal_allocate(1, sizeof *row))) {
		*row = (struct row){ handle, value };
		tsearch(row, table, row_order);
	}
	return old;
}
