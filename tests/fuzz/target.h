/* target.h - a fuzz target, and what targets share.
 *
 * Each file in targets/ is one program: with libfuzzer.c it searches, with replay.c it repeats.
 */
#ifndef KREPLAY_FUZZ_TARGET_H
#define KREPLAY_FUZZ_TARGET_H

#include <stdio.h>
#include <stdlib.h>

#include "base/span.h"

struct capture;
struct error;
struct outcome;

/* `input` is followed by a NUL. Returns whether it was accepted, as every seed must be. */
bool fuzz_one(struct span input);

#define EXPECT(condition)                                                                          \
	((condition) ? (void)0                                                                     \
		     : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition),    \
			abort()))

bool is_utf8(struct span text);

/* Passes `ok` on, and expects a refusal to give a reason. */
bool fuzz_judge(bool ok, const struct error *error);

/* Each of these removes what the last input left, and gives a path that lasts until the next. */
const char *fuzz_file(const char *name, struct span contents);
/* The input is files, each after a line "==> NAME". */
const char *fuzz_folder(struct span input);

/* NULL if it is refused. */
struct capture *fuzz_load(const char *path);
/* Makes every report, and releases the outcome. */
void fuzz_report(struct outcome *outcome);

#endif
