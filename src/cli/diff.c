/* diff.c - `kreplay diff`: the whole comparison, on two local captures. */
#include "capture/capture.h"
#include "cli/commands.h"
#include "cli/steps.h"

int command_diff(const struct options *options)
{
	const char *base_path = options->operands.items[BASE],
		   *head_path = options->operands.items[HEAD];
	struct outcome outcome = { 0 };
	struct commit_tags flags = { 0 };
	struct capture *head = step_load(options, head_path, head_path, &outcome), *base = NULL;

	commit_tags_scan(&flags, options->message);
	if (head && flags.skip)
		step_skip(head, &outcome);
	else if (head && (base = step_load_beside(options, head, base_path, base_path, &outcome)))
		step_compare(options, base, head, &flags, &outcome);
	int status = step_report(options, &outcome);

	outcome_release(&outcome);
	capture_free(base);
	capture_free(head);
	return status;
}
