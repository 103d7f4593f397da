/* steps.h - the steps that `diff` and `ci` share.
 *
 * A step that cannot do its job concludes the outcome as an error, and returns false or NULL.
 */
#ifndef KREPLAY_CLI_STEPS_H
#define KREPLAY_CLI_STEPS_H

#include "capture/capture.h"
#include "cli/options.h"

struct capture;

/* Any form of capture; messages call it `shown_as`. Free it with capture_free(). */
struct capture *step_load(const struct options *options, const char *path, const char *shown_as,
			  struct outcome *outcome);
/* For a base, which borrows what it has in common with `head`, if that is not NULL. */
struct capture *step_load_beside(const struct options *options, const struct capture *head,
				 const char *path, const char *shown_as, struct outcome *outcome);

/* Whether a head capture may become a baseline: it is not empty, partial, short of a part, or
 * from a command that failed. */
bool step_check_fit_for_baseline(const struct capture *head, struct outcome *outcome);

/* For a run that compares nothing: an empty capture, or one whose command failed, still fails. */
bool step_check_head(const struct capture *head, struct outcome *outcome);

/* The verdict under [skip_process_replay]. `head` is NULL if it has not been made. */
void step_skip(const struct capture *head, struct outcome *outcome);

/* Compares, and gives the verdict. `flags->skip` is the caller's to heed. */
void step_compare(const struct options *options, const struct capture *base,
		  const struct capture *head, const struct commit_tags *flags,
		  struct outcome *outcome);

/* Writes --markdown, --html and --json, prints the terminal report, and returns the exit status. A
 * report that cannot be written turns the verdict into an error, so publish elsewhere only after
 * this. */
int step_report(const struct options *options, struct outcome *outcome);

/* Loads a capture, which may be given as globs of build outputs, and reads its device code. */
struct capture *step_read(const struct capture *sibling, const char *path, const char *shown_as,
			  struct capture_defaults defaults, struct error *error);

#endif
