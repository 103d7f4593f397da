/* fetched.h - a baseline kept in a folder, so that a step without the token can use it.
 *
 * The folder holds the artifact as GitHub stores it, which makes it a capture, and a hidden record
 * of the run that it came from. The record is written last, so it vouches for the artifact.
 */
#ifndef KREPLAY_GITHUB_FETCHED_H
#define KREPLAY_GITHUB_FETCHED_H

#include "github/baseline.h"

/* Creates the folder, or clears it of an earlier baseline. Other files in it are an error. */
bool fetched_prepare(const char *folder, struct error *error);
/* Moves a baseline that was found into a prepared folder. */
bool fetched_save(const char *folder, const struct baseline_query *query,
		  const struct baseline *baseline, struct error *error);
/* The state is BASELINE_NONE if the folder holds none. One for another query is an error. */
bool fetched_load(const char *folder, const struct baseline_query *query, struct arena *arena,
		  struct baseline *baseline, struct error *error);

#endif
