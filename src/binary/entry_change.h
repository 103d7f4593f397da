/* entry_change.h - whether two entries with machine code are the same, and if not, what changed. */
#ifndef KREPLAY_BINARY_ENTRY_CHANGE_H
#define KREPLAY_BINARY_ENTRY_CHANGE_H

#include "base/strbuf.h"
#include "binary/summary.h"

/* Equal fingerprints prove it. So does equal code where a variable was only renamed, or where
 * constants came or went beside a table whose index has no known bound. */
bool entry_same(const struct entry *base, const struct entry *head);

/* Appends "instructions: FP64 0 -> 4", "only registers were renamed" or the like. */
void entry_change_explain(const struct code_summary *base, const struct code_summary *head,
			  struct strbuf *out);
/* The same, after the resources that differ: "registers 24 -> 32; instructions: FP64 0 -> 4". */
void entry_change_describe(const struct entry *base, const struct entry *head, struct strbuf *out);

bool entry_uses_fp64(const struct entry *entry);

#endif
