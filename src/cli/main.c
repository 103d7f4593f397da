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
	const char *operands, *summary;
	const char *examples[MOST_EXAMPLES];
} commands[] = {
	{ "diff",
	  FOR_DIFF,
	  command_diff,
	  2,
	  2,
	  "BASE HEAD",
	  "compare two local captures",
	  { "diff old/ new/ --html report.html", "diff old/ new/ --fail-on code,output",
	    "diff old.cu new.cu --arch sm_90" } },
	{ "ci",
	  FOR_CI,
	  command_ci,
	  0,
	  0,
	  "--capture HEAD",
	  "in GitHub Actions: fetch the baseline, compare and publish",
	  { "ci --capture out/capture", "ci --benchmarks 'out/*.json' --threshold 10" } },
	{ "fetch",
	  FOR_FETCH,
	  command_fetch,
	  0,
	  0,
	  "-o DIR",
	  "download the baseline that `ci` would take",
	  { "fetch -o base --pr 123" } },
	{ "gate",
	  FOR_GATE,
	  command_gate,
	  0,
	  0,
	  "",
	  "in GitHub Actions: decide an `/ok to test` comment",
	  { "gate --require-full-sha" } },
	{ "status",
	  FOR_STATUS,
	  command_status,
	  0,
	  0,
	  "--sha SHA --result WORD",
	  "in GitHub Actions: set the final commit status of a comment's run",
	  { "status --sha \"$SHA\" --result success" } },
	{ "merge",
	  FOR_MERGE,
	  command_merge,
	  0,
	  SIZE_MAX,
	  "[REPORT...]",
	  "join the --json reports of shards: files, folders, or with none this run's artifacts",
	  { "merge 1.json 2.json --json whole.json", "merge shards/ --html whole.html" } },
	{ "capture",
	  FOR_CAPTURE,
	  command_capture,
	  1,
	  SIZE_MAX,
	  "-o DIR -- COMMAND...",
	  "record a command's compiles and launches; exits with its status",
	  { "capture -o out/capture -- pytest tests/",
	    "capture -o out/capture --replace --twice -- python train.py" } },
	{ "replay",
	  FOR_REPLAY,
	  command_replay,
	  1,
	  1,
	  "CAPTURE",
	  "compile, launch and profile one capture; --generator regenerates it instead",
	  { "replay out/capture", "replay base/ --generator 'python generate.py' -o head/" } },
	{ "show",
	  FOR_SHOW,
	  command_show,
	  1,
	  1,
	  "CAPTURE",
	  "list a capture, or print a kernel or a schedule's graph",
	  { "show out/capture", "show out/capture --schedule test_softmax",
	    "show out/capture --kernel softmax --raw > softmax.cu" } },
	{ "doctor",
	  FOR_DOCTOR,
	  command_doctor,
	  0,
	  0,
	  "",
	  "say what this machine can do",
	  { "doctor", "doctor --device gpu" } },
};

static void print_overview(FILE *stream)
{
	fputs("kreplay tells a change what it did to a project's CUDA kernels.\n\n"
	      "usage: kreplay COMMAND [options]\n\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n`kreplay COMMAND --help` lists a command's options.\n"
	      "Exit status: 0 passed, accepted or skipped; 1 failing findings; 2 kreplay could not do its job.\n",
	      stream);
}

static void print_help(const struct command *command)
{
	printf("usage: kreplay %s [options] %s\n\n%s\n\n", command->name, command->operands,
	       command->summary);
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
