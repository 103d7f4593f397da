/* compare.h - from two captures to findings about their kernels and schedules. */
#ifndef KREPLAY_COMPARE_COMPARE_H
#define KREPLAY_COMPARE_COMPARE_H

#include "compare/pairs/settings.h"
#include "finding/outcome.h"

struct capture;

/* Adds findings and totals, and gives no verdict. Returns false if it could not do its job; what
 * it had found by then stays in the outcome. */
bool compare_captures(const struct capture *base, const struct capture *head,
		      const struct compare_settings *settings, struct outcome *outcome,
		      struct error *error);

/* The same for one capture alone: compiles and launches all of it, and fills in its profile. */
bool profile_capture(const struct capture *capture, const struct compare_settings *settings,
		     struct outcome *outcome, struct error *error);

#endif
