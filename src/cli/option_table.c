#include "cli/option_table.h"

#define AT(member) offsetof(struct options, member)

enum { COMPARING = FOR_DIFF | FOR_CI };

const struct option_row option_table[] = {
	{ "capture", "PATH", OPTION_TEXT, FOR_CI, AT(capture), NULL,
	  "the head capture: a file, a folder, a zip or a tar" },
	{ "artifact-name", "NAME", OPTION_TEXT, FOR_CI, AT(artifact_name), NULL,
	  "the artifact that holds the baseline (default: kreplay)" },
	{ "workflow", "FILE", OPTION_TEXT, FOR_CI, AT(workflow), NULL,
	  "the workflow whose runs give the baseline (default: this one)" },
	{ "baseline-branches", "LIST", OPTION_TEXT, FOR_CI, AT(baseline_branches), NULL,
	  "branches whose runs upload a baseline (default: the default branch)" },
	{ "summary", "FILE", OPTION_TEXT, FOR_CI, AT(summary), NULL,
	  "also write the step summary here" },

	{ "json", "FILE", OPTION_TEXT, COMPARING, AT(json), NULL, "write the report as JSON" },
	{ "fail-on", "KINDS", OPTION_FAIL_ON, COMPARING, AT(policy), NULL,
	  "the kinds of finding that fail, or none (default: all but added and unclear)" },
	{ "policy", "accept-when-flagged|assert-when-flagged", OPTION_CHOICE, COMPARING,
	  AT(policy.mode), "accept-when-flagged",
	  "whether [run_process_replay] accepts changes or forbids them" },
	{ "message", "TEXT", OPTION_TEXT, COMPARING, AT(message), NULL,
	  "the commit message, to look for flags in" },

	{ "launch", "changed|all|none", OPTION_CHOICE, COMPARING, AT(compare.launch), "changed",
	  "the schedules to launch" },
	{ "device", "auto|gpu|cpu", OPTION_CHOICE, COMPARING | FOR_DOCTOR,
	  AT(compare.replay.device), "auto",
	  "where to launch; auto takes the GPU if there is one" },
	{ "launch-timeout", "S", OPTION_REAL, COMPARING, AT(compare.replay.launch_timeout), "60",
	  "seconds that one launch may take" },
	{ "rtol", "X", OPTION_TOLERANCE, COMPARING, AT(compare.rtol), NULL,
	  "relative tolerance for floats, or per dtype as f16=1e-2,f32=1e-5" },
	{ "atol", "X", OPTION_TOLERANCE, COMPARING, AT(compare.atol), NULL,
	  "absolute tolerance, written the same way" },
	{ "count-threshold", "PCT", OPTION_REAL, COMPARING, AT(compare.count_threshold), NULL,
	  "fail where one of the CPU device's counts rises by more than this" },

	{ "nvrtc", "PATH", OPTION_TEXT, COMPARING | FOR_DOCTOR, AT(compare.replay.nvrtc), NULL,
	  "libnvrtc.so, or a toolkit, conda prefix or wheel folder that holds it" },
	{ "arch", "ARCH", OPTION_ARCH_NAME, COMPARING, AT(compare.replay.arch), "sm_80",
	  "the architecture of loose files, and of kernels that name none" },
	{ "nvrtc-options", "TEXT", OPTION_TEXT, COMPARING, AT(compare.replay.nvrtc_options), NULL,
	  "compiler options for loose files" },
	{ "compile-timeout", "S", OPTION_REAL, COMPARING, AT(compare.replay.compile_timeout), "60",
	  "seconds that one kernel may take to compile" },
	{ "compile-memory", "MIB", OPTION_NUMBER, COMPARING, AT(compare.replay.compile_memory),
	  "4096", "memory that one compiler process may hold" },
	{ "jobs", "N", OPTION_NUMBER, COMPARING, AT(compare.replay.jobs), NULL,
	  "compiler processes, and threads of the CPU device (default: the usable cores)" },

	{ "nvrtc-path", NULL, OPTION_SWITCH, FOR_DOCTOR, AT(nvrtc_path), NULL,
	  "only print where NVRTC is; exit 2 if it is nowhere" },
	{ "help", NULL, OPTION_SWITCH, ~0U, AT(help), NULL, "show this" },
	{ 0 },
};
