/* demangled.h - findings as people read them, whatever kind of capture they came from. */
#ifndef KREPLAY_FINDING_DEMANGLED_H
#define KREPLAY_FINDING_DEMANGLED_H

#include "finding/outcome.h"

/* Demangles the symbols in the findings' names and words. A name that was a symbol is kept in
 * `symbol`, since scripts find it in the JSON report. */
void outcome_demangle(struct outcome *outcome);

#endif
