/* stage.h - the one archive that a baseline run leaves for the action to upload.
 *
 * It holds what was read and nothing else, in one top folder:
 *
 *     kreplay-baseline/capture.jsonl, blobs/, ...   records, the blobs that they name, loose files
 *     kreplay-baseline/kreplay-device-code.*        in the place of build outputs
 *     kreplay-baseline/kreplay-includes.json        digests of the headers outside the capture
 *     kreplay-baseline/benchmarks/                  results and their history
 *     kreplay-baseline/.config.json                 the configuration; hidden, so never compared
 *
 * Inside an archive, no name meets upload-artifact's rules for paths and patterns.
 */
#ifndef KREPLAY_CLI_STAGE_H
#define KREPLAY_CLI_STAGE_H

#include "cli/options.h"

struct capture;

/* `head` was loaded from options->capture, and `history` may be absent. The archive is in a new
 * folder under RUNNER_TEMP, which outlasts kreplay, and outcome->staged names it. */
bool stage_baseline(const struct options *options, const struct capture *head, struct span history,
		    struct outcome *outcome, struct error *error);

/* Notes that the configuration is not the one that a staged baseline was made under. */
void stage_note_configuration(const struct options *options, const struct capture *base,
			      struct outcome *outcome);

#endif
