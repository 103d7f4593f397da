/* headings.h - what the headings of a table that no tool defines say about its columns. */
#ifndef KREPLAY_BENCHMARK_HEADINGS_H
#define KREPLAY_BENCHMARK_HEADINGS_H

#include "benchmark/columns.h"

/* What a row's cells name, were it a header. */
enum plain_evidence { PLAIN_NOTHING, PLAIN_NAME_AND_UNIT, PLAIN_NAME_AND_VALUE };

enum plain_evidence plain_evidence_of(struct reader *reader, const struct row *row);
/* Gives every column a role: by its heading, or where that says nothing, by its cells. */
void plain_assign_roles(struct layout *layout);
/* The same for one column, in a table whose names and values may be known otherwise. */
struct column plain_guess_column(const struct layout *layout, size_t at);

/* Whether the heading's words speak of a measurement, or of something that is chosen. */
bool heading_names_measurement(const char *heading);
bool heading_names_parameter(const char *heading);

#endif
