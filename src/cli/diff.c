/* diff.c - `kreplay diff`: the whole comparison, on two local captures. */
#include "capture/capture.h"
#include "cli/commands.h"
#include "cli/steps.h"

int command_diff(const struct options *options)
{
	const char *base_path = options->operands.items[BASE],
		   *head_path = options->operands.items[HEAD];
	struct outcome outcome = { 0 };
	struct flags flags = { 0 };
	struct capture *head = check_load(options, head_path, head_path, &outcome), *base = NULL;

	flags_scan(&flags, options->message);
	if (head && flags.skip)
		check_skip(head, &outcome);
	else if (head && (base = check_load_beside(options, head, base_path, base_path, &outcome)))
		check_compare(options, base, head, &flags, &outcome);
	int status = check_report(options, &outcome);

	outcome_release(&outcome);
	capture_free(base);
	capture_free(head);
	return status;
}
