/* nvcc.c - makes what nvcc builds under the CPU device carry PTX, with its source lines.
 *
 * Flags could change the machine code, so nvcc gets none. The hook is in nvcc's own children
 * instead. cicc, which makes PTX, notes its command. When fatbinary packs the unit, that command is
 * run once more with line information, and the result is packed beside the project's own cubins.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/hook/compiler.h"
#include "recorder/hook/driver.h"
#include "recorder/hook/unit.h"

/* The process id of the nvcc whose children are to take part. */
#define NVCC_VARIABLE "KREPLAY_NVCC"

enum { MOST_WORDS = 512 };

static char **find_word(char **words, const char *prefix)
{
	while (*words && !span_starts(span_of(*words), prefix))
		words++;
	return *words ? words : NULL;
}

static char **has_word(char **words, const char *word)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words ? words : NULL;
}

static const char *word_after(char **words, const char *option)
{
	return (words = has_word(words, option)) ? words[1] : NULL;
}

/* Names a file about one unit, which goes by the C file that will hold its fat binary. */
static char *unit_file(const char *unit, unsigned arch, const char *ending)
{
	char *path;

	return asprintf(&path, "%s/nvcc-%s-%s-%u.%s", journal_folder(), getenv(NVCC_VARIABLE),
			basename(unit), arch, ending) < 0
		       ? NULL
		       : path;
}

static void note_cicc(char **argv)
{
	const char *unit = word_after(argv, "--include_file_name"),
		   *arch = word_after(argv, "-arch");
	char program[PATH_MAX];
	char *path =
		unit && arch && realpath("/proc/self/exe", program)
			? unit_file(unit, strtoul(arch + strcspn(arch, "0123456789"), NULL, 10),
				    "command")
			: NULL;
	FILE *file = path ? fopen(path, "we") : NULL;

	for (char **word = argv; file && *word; word++)
		fprintf(file, "%s%c", word == argv ? program : *word, '\0');
	if (file)
		fclose(file);
	free(path);
}

/* Its messages are dropped: the project's own run of the tool gives them. */
static bool run_quietly(const char *program, char **words)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int status = -1;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	if (posix_spawn(&child, program, &actions, NULL, words, environ) == 0)
		while (waitpid(child, &status, 0) < 0 && errno == EINTR)
			;
	posix_spawn_file_actions_destroy(&actions);
	return status == 0;
}

/* `command` is cicc's words, each ended by a NUL. Whatever else it writes goes to `scratch`. */
static bool make_ptx(struct span command, char *ptx, char *scratch)
{
	char *words[MOST_WORDS] = { 0 };
	size_t count = 0;

	for (char *word = (char *)command.data;
	     word < command.data + command.size && count + 2 < MOST_WORDS;
	     word += strlen(word) + 1) {
		const char *option = count ? words[count - 1] : "";
		bool is_output = !strcmp(option, "--gen_c_file_name") ||
				 !strcmp(option, "--stub_file_name") ||
				 !strcmp(option, "--gen_device_file_name") ||
				 !strcmp(option, "-olto");

		words[count++] = is_output ? scratch : strcmp(option, "-o") ? word : ptx;
	}
	if (!has_word(words, "-g") && !has_word(words, "-generate-line-info"))
		words[count] = "-generate-line-info";
	return count && run_quietly(words[0], words);
}

/* Runs fatbinary with the PTX in place of any that the project gives for that architecture. */
static bool pack(char **argv, unsigned arch, const char *ptx, const char *fatbin)
{
	char *words[MOST_WORDS] = { 0 }, image[PATH_MAX + 64], create[PATH_MAX + 16];
	int same = snprintf(image, sizeof image, "--image3=kind=ptx,sm=%u,", arch);
	size_t count = 0;

	for (; *argv && count + 3 < MOST_WORDS; argv++)
		if (strncmp(*argv, image, same) != 0)
			words[count++] = *argv;
	snprintf(image + same, sizeof image - same, "file=%s", ptx);
	snprintf(create, sizeof create, "--create=%s", fatbin);
	words[count++] = image;
	if (!find_word(words, "--create="))
		words[count] = create;
	return !*argv && run_quietly("/proc/self/exe", words);
}

/* Ends the process if it has done fatbinary's work. Otherwise fatbinary does it as usual. */
static void pack_with_ptx(char **argv)
{
	char **embedded = find_word(argv, "--embedded-fatbin="),
	     **create = find_word(argv, "--create=");
	const char *unit = embedded ? strchr(*embedded, '=') + 1 : NULL;
	struct span command = { 0 };
	unsigned arch = 0;

	for (unsigned rank = 0; unit && !command.data && (arch = unit_arch_at(rank)); rank++) {
		char *path = unit_file(unit, arch, "command");

		command = path ? read_whole_file(path) : command;
		free(path);
	}
	if (!command.data)
		return;
	char *ptx = unit_file(unit, arch, "ptx"), *scratch = unit_file(unit, arch, "scratch");
	const char *fatbin = create ? strchr(*create, '=') + 1 : scratch;

	unsetenv(NVCC_VARIABLE);
	if (ptx && scratch && make_ptx(command, ptx, scratch) && pack(argv, arch, ptx, fatbin)) {
		struct span packed = read_whole_file(fatbin);

		if (packed.data)
			unit_record(packed.data);
		unlink(ptx);
		unlink(scratch);
		_exit(0);
	}
	free(ptx);
	free(scratch);
	free((void *)command.data);
}

/* CMake's probes of the compiler are no part of the project, and nor is a fat binary on its own,
 * which only the Driver API loads. */
static void enter_nvcc(char **argv)
{
	char folder[PATH_MAX], id[32];

	snprintf(id, sizeof id, "%d", getpid());
	if (getcwd(folder, sizeof folder) && !strstr(folder, "/CMakeFiles/") &&
	    !has_word(argv, "-fatbin") && !has_word(argv, "--fatbin"))
		setenv(NVCC_VARIABLE, id, true);
}

/* The C library passes a constructor the program's arguments. */
__attribute__((constructor)) static void take_part(int argc, char **argv)
{
	if (argc < 2 || !getenv(CPU_ENV_ARCH))
		return;
	const char *program = basename(argv[0]);
	bool is_under_nvcc = getenv(NVCC_VARIABLE);

	if (!strcmp(program, "nvcc") && journal_is_on_cpu())
		enter_nvcc(argv);
	else if (!strcmp(program, "cicc") && is_under_nvcc && journal_is_on_cpu())
		note_cicc(argv);
	else if (!strcmp(program, "fatbinary") && is_under_nvcc && journal_is_on_cpu())
		pack_with_ptx(argv);
	/* An object from its cache would have no PTX, or would not be recorded. */
	else if (!strcmp(program, "ccache") && !strcmp(basename(argv[1]), "nvcc") &&
		 journal_is_on_cpu())
		setenv("CCACHE_DISABLE", "1", true);
}
