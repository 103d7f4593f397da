/* uploads.h - a second try for a head whose host may lay its data out in another way.
 *
 * Both sides first run from base's contents, since unseeded data differs in every recording. That
 * is the wrong data for a kernel that now expects another layout.
 */
#ifndef KREPLAY_COMPARE_RUN_UPLOADS_H
#define KREPLAY_COMPARE_RUN_UPLOADS_H

#include "compare/run/run_pair.h"

/* After a run that did not find the results the same: runs `pair` again with each side's own
 * contents where they differ. If that tells more, it replaces *run and sets pair->own_uploads,
 * in `arena`.
 * Returns false only if the device did not come back from a failure. */
bool uploads_retry(struct run_pair *run, struct schedule_pair *pair, struct arena *arena,
		   struct error *error);

#endif
