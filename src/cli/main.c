/* main.c - finds the command, and hands it its options. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/options.h"
#include "cli/version.h"
#include "recorder/command.h"

enum { MOST_EXAMPLES = 3, NEAR_ENOUGH = 3 };

static const struct command {
	const char *name;
	enum command_bit bit;
	int (*run)(const struct options *options);
	size_t least_operands, most_operands;
	const char *operands, *summary, *description;
	const char *examples[MOST_EXAMPLES];
} commands[] = {
	{ "capture",
	  FOR_CAPTURE,
	  command_capture,
	  1,
	  SIZE_MAX,
	  "-o DIR -- COMMAND...",
	  "record the kernels that a command compiles and launches",
	  "Runs COMMAND unchanged, and writes a capture: its kernels, and for each test a schedule of\n"
	  "its launches and inputs. Without a GPU, kernels run on the CPU device. Exits with the\n"
	  "command's own status.",
	  { "capture -o out/capture -- pytest tests/",
	    "capture -o out/capture --replace --twice -- python train.py" } },
	{ "diff",
	  FOR_DIFF,
	  command_diff,
	  2,
	  2,
	  "BASE HEAD",
	  "compare two captures",
	  "Compares BASE, from before a change, with HEAD, from after it. Each is a capture: a folder\n"
	  "that `kreplay capture` wrote, a .cu, .ptx or .cubin file or a folder of them, or what a\n"
	  "build made. It compiles the kernels that differ, and launches the schedules (tests) that\n"
	  "changed to compare their results.",
	  { "diff old/ new/ --html report.html", "diff old/ new/ --fail-on code,output",
	    "diff old.cu new.cu --arch sm_90" } },
	{ "show",
	  FOR_SHOW,
	  command_show,
	  1,
	  1,
	  "CAPTURE",
	  "print what a capture holds",
	  "Lists the schedules, kernels and benchmark files of CAPTURE, or prints one kernel or\n"
	  "schedule.",
	  { "show out/capture", "show out/capture --schedule test_softmax",
	    "show out/capture --kernel softmax --raw > softmax.cu" } },
	{ "replay",
	  FOR_REPLAY,
	  command_replay,
	  1,
	  1,
	  "CAPTURE",
	  "profile one capture, or have your generator make its kernels again",
	  "Compiles and launches everything in CAPTURE, and lists what each kernel costs. With\n"
	  "--generator and -o, it instead has your generator make each kernel again from its recorded\n"
	  "input, and writes a new capture for `kreplay diff`.",
	  { "replay out/capture", "replay base/ --generator 'python generate.py' -o head/" } },
	{ "fetch",
	  FOR_FETCH,
	  command_fetch,
	  0,
	  0,
	  "-o DIR",
	  "download a baseline from GitHub",
	  "Downloads the baseline that the action would compare the checked-out commit with, or the\n"
	  "pull request that --pr names. DIR is then a capture. Needs a token in GH_TOKEN or\n"
	  "GITHUB_TOKEN.",
	  { "fetch -o base --pr 123" } },
	{ "merge",
	  FOR_MERGE,
	  command_merge,
	  0,
	  SIZE_MAX,
	  "[REPORT...]",
	  "join the reports of a comparison that was split into shards",
	  "Joins the --json reports of runs with --shard into the report and verdict of the whole.\n"
	  "A REPORT is a file, or a folder of them. In GitHub Actions, give none to download the\n"
	  "reports that this run uploaded.",
	  { "merge 1.json 2.json --json whole.json", "merge shards/ --html whole.html" } },
	{ "doctor",
	  FOR_DOCTOR,
	  command_doctor,
	  0,
	  0,
	  "",
	  "check what this machine can do",
	  "Compiles and launches a test kernel, and checks what else kreplay needs. Makes no network\n"
	  "call.",
	  { "doctor", "doctor --device gpu" } },
	{ "ci",
	  FOR_CI,
	  command_ci,
	  0,
	  0,
	  "--capture HEAD",
	  "in GitHub Actions: compare a capture with the baseline",
	  "On a pull request, downloads the baseline, compares the capture with it, and publishes\n"
	  "the report. On a baseline branch, checks the capture and packs it for upload.",
	  { "ci --capture out/capture", "ci --benchmarks 'out/*.json' --threshold 10" } },
	{ "gate",
	  FOR_GATE,
	  command_gate,
	  0,
	  0,
	  "",
	  "in GitHub Actions: decide whether an `/ok to test` comment starts a test",
	  "Checks who wrote the comment and which commit it names. If it allows a test, sets a\n"
	  "pending status on that commit. Exits with 0 either way; the output `allowed` tells which.",
	  { "gate --require-full-sha" } },
	{ "status",
	  FOR_STATUS,
	  command_status,
	  0,
	  0,
	  "--sha SHA --result WORD",
	  "in GitHub Actions: set the commit's status after such a test",
	  "Sets the final status on the commit that `kreplay gate` allowed, from the way in which\n"
	  "the testing job ended.",
	  { "status --sha \"$SHA\" --result success" } },
};

static void print_overview(FILE *stream)
{
	fputs("kreplay shows what a change did to a project's CUDA kernels.\n\n"
	      "usage: kreplay COMMAND [options]\n\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n`kreplay COMMAND --help` lists a command's options.\n"
	      "The exit status is 0 if nothing fails, 1 if findings fail, and 2 if kreplay could not do its job.\n",
	      stream);
}

static void print_help(const struct command *command)
{
	printf("usage: kreplay %s [options] %s\n\n%s\n", command->name, command->operands,
	       command->description);
	options_print_help(stdout, command->bit);
	puts("\nexamples:");
	for (size_t i = 0; i < MOST_EXAMPLES && command->examples[i]; i++)
		printf("  kreplay %s\n", command->examples[i]);
}

static void complain_of_command(const char *name)
{
	const struct command *nearest = commands;

	for (size_t i = 1; i < COUNT_OF(commands); i++)
		if (text_distance(name, commands[i].name) < text_distance(name, nearest->name))
			nearest = &commands[i];
	if (text_distance(name, nearest->name) < MIN_OF(NEAR_ENOUGH, strlen(name)))
		complain("unknown command '%s'; did you mean `kreplay %s`?", name, nearest->name);
	else
		complain("unknown command '%s'; `kreplay --help` lists them", name);
}

static int run_command(const struct command *command, char **argv)
{
	struct options options;
	struct error error;
	int status = EXIT_TROUBLE;

	if (!options_parse(&options, command->bit, argv, &error) ||
	    (options.config && !options.help && !config_read(&options, &error))) {
		complain("%s", error.message);
	} else if (options.help) {
		print_help(command);
		status = EXIT_PASSED;
	} else if (options.operands.count < command->least_operands ||
		   options.operands.count > command->most_operands) {
		complain("usage: kreplay %s [options] %s", command->name, command->operands);
	} else {
		budget_start(options.time_budget);
		status = command->run(&options);
	}
	options_release(&options);
	return status;
}

static int dispatch(const char *name, char **argv)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (text_equal(name, commands[i].name))
			return run_command(&commands[i], argv);
	if (text_equal(name, "--version")) {
		version_print();
		return EXIT_PASSED;
	}
	if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
		print_overview(stdout);
		return EXIT_PASSED;
	}
	complain_of_command(name);
	return EXIT_TROUBLE;
}

/* Otherwise the next file to be opened would take the number, and the report with it. A captured
 * command finds them closed again. */
static void occupy_closed_streams(void)
{
	int fd;

	do
		fd = open("/", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

int main(int argc, char **argv)
{
	occupy_closed_streams();
	cleanup_install();
	command_leave_capture();
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_TROUBLE;
	}
	int status = dispatch(argv[1], argv + 2);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		complain("cannot write to standard output: %s", strerror(errno));
		return status ? status : EXIT_TROUBLE;
	}
	return status;
}
