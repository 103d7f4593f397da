#include "recorder/summary.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "recorder/hook/journal_format.h"

enum { MOST_LISTED = 10 };

static void list_gaps(const struct gaps *gaps, const char *before)
{
	for (size_t i = 0; i < MIN_OF(gaps->count, MOST_LISTED); i++) {
		if (gaps->items[i].count > 1 && *before)
			complain("%s%s (%" PRIu64 " times)", before, gaps->items[i].what,
				 gaps->items[i].count);
		else
			complain("%s%s", before, gaps->items[i].what);
	}
	if (gaps->count > MOST_LISTED)
		complain("%s%zu more", before, gaps->count - MOST_LISTED);
}

static void list_unsure_schedules(const struct capture *capture)
{
	VEC_EACH (schedule, capture->schedules) {
		if (schedule->incomplete)
			complain(
				"this schedule is incomplete, because its process was killed or still "
				"runs: %s",
				schedule->name);
		if (schedule->unstable)
			complain("this schedule is unstable, because %s: %s", schedule->unstable,
				 schedule->name);
	}
}

static bool mentions_container(const struct strings *words)
{
	static const char *const tools[] = { "docker ", "podman ", "docker-compose ", "nerdctl " };
	struct strbuf line = STRBUF_INIT;
	bool found = false;

	VEC_EACH (word, *words)
		strbuf_printf(&line, "%s ", *word);
	for (size_t i = 0; i < COUNT_OF(tools); i++)
		found |= strstr(line.data, tools[i]) != NULL;
	strbuf_release(&line);
	return found;
}

static void explain_emptiness(const struct command_setup *setup, bool is_explained)
{
	if (mentions_container(setup->words)) {
		complain(
			"the hook cannot follow a command into a container. Mount kreplay, which is one static file, and capture inside:");
		complain(
			"    docker run -v \"$KREPLAY:/kreplay:ro\" -v \"$PWD:/src\" -w /src IMAGE /kreplay capture -o capture -- COMMAND");
		complain(
			"in GitHub Actions, a step of this action with `mode: install` gives $KREPLAY as its output `path`; "
			"a later one takes `capture: capture`");
	} else if (!is_explained) {
		complain(
			"the command compiled and launched no CUDA kernel. Does it pick CUDA (tinygrad: DEV=CUDA), and do "
			"its child processes keep LD_PRELOAD, LD_LIBRARY_PATH and KREPLAY_* (tox: passenv)?");
	}
}

/* Only a process's first call of libcudart is seen. Unless that was a use, what came of the command
 * shows whether it needed libcudart. */
static bool needed_runtime(const struct capture *capture, const struct join_report *report)
{
	unsigned any = report->runtime_causes, idle = report->idle_runtime_causes;
	bool failed = capture->exit_status, nothing_ran = !report->launches;

	return any & 1U << RUNTIME_USED || (failed ? any : idle) & 1U << RUNTIME_UNKNOWN ||
	       (idle & 1U << RUNTIME_ASKED && (failed || nothing_ran)) ||
	       (any & 1U << RUNTIME_INCIDENTAL && failed && nothing_ran);
}

static void list_switches(void)
{
	struct strings switches = { 0 };
	struct strbuf line = STRBUF_INIT;

	command_list_switches(&switches);
	VEC_EACH (setting, switches)
		strbuf_printf(&line, " %s", *setting);
	if (line.size)
		complain("turned off the caches and pools that would hide compiles and buffers:%s",
			 line.data);
	strbuf_release(&line);
	VEC_RELEASE(switches);
}

void summary_print(const struct capture *capture, const struct join_report *report,
		   const struct command_setup *setup, const char *folder)
{
	bool needs_gpu = needed_runtime(capture, report);

	list_switches();
	if (needs_gpu && report->runtime_in_bindings)
		complain(
			"this program calls cuda.bindings.runtime, which carries NVIDIA's own CUDA runtime "
			"(libcudart). That runtime starts only on NVIDIA's driver. Before version 1.3, cuda.core "
			"calls it in Device.sync(): upgrade cuda-core, or call a stream's sync(). Otherwise "
			"use cuda.bindings.driver, or capture it on a machine with a GPU");
	else if (needs_gpu)
		complain("this program carries NVIDIA's own CUDA runtime (libcudart), as CuPy, "
			 "Warp, cuBLAS and most prebuilt programs do. That runtime starts only "
			 "on NVIDIA's driver. Either build the program inside the captured "
			 "command, so that it links the CPU device's runtime, or capture it on a"
			 " machine with a GPU");
	list_gaps(&report->advice, "");
	list_gaps(&report->gaps, "cannot be replayed: ");
	list_unsure_schedules(capture);
	if (report->failed_compiles)
		complain("left out %zu compile%s that failed", report->failed_compiles,
			 text_plural(report->failed_compiles));
	if (report->inputs_not_recorded)
		complain(
			"%zu input%s past --max-input or --max-contents will be replayed with stand-in values",
			report->inputs_not_recorded, text_plural(report->inputs_not_recorded));
	if (capture_is_empty(capture)) {
		complain("%s: the capture is empty", folder);
		explain_emptiness(setup, needs_gpu || report->advice.count || capture->exit_status);
		return;
	}
	complain("%s: captured %zu kernel%s and %zu launch%s in %zu schedule%s, %s", folder,
		 capture->kernels.count, text_plural(capture->kernels.count), report->launches,
		 report->launches == 1 ? "" : "es", capture->schedules.count,
		 text_plural(capture->schedules.count),
		 setup->no_execute ? "without running them"
		 : setup->on_cpu   ? "on the CPU device"
				   : "on the GPU");
}
