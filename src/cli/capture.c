/* capture.c - `kreplay capture`: run a command with the hook, and join its journals. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/capture_window.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "compile/toolkit.h"
#include "github/checkout.h"
#include "launch/device.h"
#include "recorder/folder.h"
#include "recorder/summary.h"

struct session {
	const struct options *options;
	enum folder_mode mode;
	struct command_setup setup;
	struct join_settings join;
	struct toolkit toolkit;
	struct arena arena;
	struct error error;
	int status; /* the command's: the first that is not 0 */
	bool interrupted;
};

/* The checkout that holds the working folder. In a container that is where it is mounted. */
static bool find_root(struct session *session)
{
	const char *given = session->options->record.root;
	char start[PATH_MAX];

	if (!realpath(given ? given : ".", start))
		return error_set(&session->error, "%s: %s", given ? given : "the working folder",
				 strerror(errno));
	const char *checkout = given ? NULL : checkout_root(&session->arena);

	session->join.root = checkout ? checkout : arena_strdup(&session->arena, start);
	return true;
}

static bool choose_device(struct session *session)
{
	const struct replay_settings *settings = &session->options->compare.replay;
	struct device *device =
		settings->device == DEVICE_CPU ? NULL : device_open(settings, &session->error);

	session->setup.on_cpu = !device || !device_facts(device)->is_gpu;
	device_close(device);
	return device || settings->device == DEVICE_CPU;
}

/* Only an NVRTC that the user named is offered: a program mostly brings or finds its own. */
static bool choose_nvrtc(struct session *session)
{
	const char *given = session->options->compare.replay.nvrtc;

	if (!given && !environment_get("KREPLAY_NVRTC", NULL))
		return true;
	if (!toolkit_find(&session->toolkit, given, &session->error))
		return false;
	session->setup.nvrtc = session->toolkit.nvrtc;
	if (session->toolkit.include_folders.count)
		session->setup.cuda_root =
			path_parent(&session->arena, session->toolkit.include_folders.items[0]);
	return true;
}

static bool prepare(struct session *session)
{
	const struct options *options = session->options;
	const struct record_settings *record = &options->record;

	if (!options->output)
		return error_set(&session->error, "capture needs a folder to write to: -o DIR");
	if (record->replace && record->append)
		return error_set(&session->error, "give --replace or --append, not both");
	if (record->cpu_devices > CPU_MOST_DEVICES)
		return error_set(&session->error, "--cpu-devices may be at most %d",
				 CPU_MOST_DEVICES);
	if (record->part &&
	    !partition_parse(&(struct partition){ 0 }, record->part, &session->error))
		return error_prefix(&session->error, "--part '%s': ", record->part);
	session->mode = record->replace  ? FOLDER_REPLACE
			: record->append ? FOLDER_APPEND
					 : FOLDER_FRESH;
	session->join.max_contents = record->max_contents << 20;
	session->join.has_several_devices = record->cpu_devices > 1;
	session->setup = (struct command_setup){ .words = &options->operands,
						 .arch = options->compare.replay.arch,
						 .cpu_devices = (unsigned)record->cpu_devices,
						 .no_execute = record->no_execute,
						 .max_input = record->max_input << 10,
						 .max_contents = session->join.max_contents };
	return find_root(session) &&
	       folder_check(options->output, session->mode, &session->error) &&
	       choose_device(session) && choose_nvrtc(session);
}

static struct capture *record_once(struct session *session, struct join_report *report)
{
	struct command_run run;

	capture_window_open(&session->arena);
	bool ok = command_record(&session->setup, &session->arena, &run, &session->error);

	capture_window_close(&session->arena);
	session->status = session->status ? session->status : run.status;
	session->interrupted = run.signal;
	return ok ? join_journals(run.journals, &session->join, report, &session->error) : NULL;
}

static bool record_again(struct session *session, struct capture *first)
{
	struct join_report report = { 0 };
	struct capture *second = record_once(session, &report);
	bool ok = second;
	size_t dropped = ok && !session->status ? join_mark_unstable(first, second) : 0;

	if (dropped)
		complain(
			"left out %zu kernel%s that only one of the two runs compiled, and neither launched",
			dropped, text_plural(dropped));
	capture_free(second);
	return ok;
}

static bool store(struct session *session, struct capture *capture)
{
	const struct options *options = session->options;

	capture->producer = "kreplay capture";
	capture->variant = options->record.variant;
	capture->partial = options->record.partial || session->interrupted;
	capture->exit_status = session->status;
	return folder_store(options->output, session->mode, capture, options->record.part,
			    &session->error);
}

int command_capture(const struct options *options)
{
	struct session session = { .options = options };
	struct join_report report = { 0 };
	struct capture *capture = prepare(&session) ? record_once(&session, &report) : NULL;
	bool again = options->record.twice && !session.status && !session.interrupted;
	bool ok =
		capture && (!again || record_again(&session, capture)) && store(&session, capture);

	if (ok)
		summary_print(capture, &report, &session.setup, options->output);
	else
		complain("%s", session.error.message);
	capture_free(capture);
	toolkit_release(&session.toolkit);
	arena_release(&session.arena);
	return session.status || ok ? session.status : EXIT_TROUBLE;
}
