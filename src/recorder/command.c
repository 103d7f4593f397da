#include "recorder/command.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/embedded.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cuda/cpu_device.h"
#include "recorder/hook/journal_format.h"
#include "recorder/plug_in.h"

enum { BY_SIGNAL = 128 };

/* Processes cannot tell what others hold already, so journals get more room than the capture. */
enum { JOURNAL_ROOM_FACTOR = 4 };

static const char *const switches[] = {
	"CCACHE=0",                   /* tinygrad's cache of compiled kernels */
	"CUPY_CACHE_IN_MEMORY=1",     /* CuPy's */
	"USE_PYTORCH_KERNEL_CACHE=0", /* that of PyTorch's jiterator */
	"LRU=0",               /* tinygrad's reuse of allocations, which ties tests together */
	"NO_MEMORY_PLANNER=1", /* and its packing of several tensors into one */
};

/* A search path would lose to PyTorch's DT_RPATH, so the CPU device's runtimes are preloaded too.
 */
static const enum embedded preloaded[] = { EMBEDDED_HOOK, EMBEDDED_RUNTIME_13,
					   EMBEDDED_RUNTIME_12 };

static bool is_set(const char *setting)
{
	for (char **variable = environ; *variable; variable++)
		if (strncmp(*variable, setting, strcspn(setting, "=") + 1) == 0)
			return true;
	return false;
}

void command_list_switches(struct strings *list)
{
	for (size_t i = 0; i < COUNT_OF(switches); i++)
		if (!is_set(switches[i]))
			VEC_PUSH(*list, switches[i]);
}

/* Drops the entries of a search path that lie in the folder. */
static void strip_path(const char *name, const char *folder)
{
	struct strbuf kept = STRBUF_INIT;

	for (const char *at = getenv(name); at && *at; at += *at == ':') {
		struct span entry = { at, strcspn(at, ":") };
		bool is_ours = span_starts(entry, folder);

		for (size_t i = 0; i < COUNT_OF(preloaded); i++)
			is_ours |= span_is(entry, embedded_name(preloaded[i]));
		if (!is_ours) {
			strbuf_separate(&kept, ":");
			strbuf_add(&kept, entry.data, entry.size);
		}
		at += entry.size;
	}
	if (kept.size)
		setenv(name, kept.data, true);
	else
		unsetenv(name);
	strbuf_release(&kept);
}

void command_leave_capture(void)
{
	const char *folder = environment_get(JOURNAL_FOLDER_VARIABLE, NULL);

	if (!folder)
		return;
	strip_path("LD_PRELOAD", folder);
	strip_path("LD_LIBRARY_PATH", folder);
	strip_path("PYTHONPATH", folder);
	unsetenv(JOURNAL_FOLDER_VARIABLE);
}

struct environment {
	struct arena *arena;
	struct strings variables;
};

static void set_variable(struct environment *environment, const char *setting)
{
	VEC_EACH (variable, environment->variables) {
		if (strncmp(*variable, setting, strcspn(setting, "=") + 1) == 0) {
			*variable = setting;
			return;
		}
	}
	VEC_PUSH(environment->variables, setting);
}

/* Either of `first` and `last` may be NULL. */
static void extend_list(struct environment *environment, const char *name, const char *first,
			const char *last)
{
	const char *pieces[] = { first, getenv(name), last };
	struct strbuf value = STRBUF_INIT;

	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		if (pieces[i] && *pieces[i]) {
			strbuf_separate(&value, ":");
			strbuf_puts(&value, pieces[i]);
		}
	}
	if (value.size)
		set_variable(environment,
			     arena_printf(environment->arena, "%s=%s", name, value.data));
	strbuf_release(&value);
}

bool command_can_load_from(const char *folder)
{
	struct statvfs mount;

	return !strpbrk(folder, ":;") &&
	       !(statvfs(folder, &mount) == 0 && mount.f_flag & ST_NOEXEC);
}

static bool install_cpu_device(const char *folder, struct arena *arena, struct error *error)
{
	const char *device = embedded_install(EMBEDDED_CPU_DEVICE, folder, arena, error);

	return device &&
	       (symlink(path_name(device), arena_printf(arena, "%s/libcuda.so", folder)) == 0 ||
		error_set(error, "%s: cannot make a link: %s", folder, strerror(errno)));
}

/* Installs the first `count` of `preloaded`. Returns them as a list for LD_PRELOAD, or NULL. */
static const char *install_preloaded(size_t count, const char *folder, struct arena *arena,
				     struct error *error)
{
	const char *list = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *path = embedded_install(preloaded[i], folder, arena, error);

		if (!path)
			return NULL;
		if (strchr(path, ' ')) /* which LD_PRELOAD takes for a separator */
			path = path_name(path);
		list = list ? arena_printf(arena, "%s:%s", list, path) : path;
	}
	return list;
}

static bool prepare(const struct command_setup *setup, const char *folder,
		    struct environment *environment, struct error *error)
{
	struct arena *arena = environment->arena;
	struct journal_control control = { .max_input = setup->max_input,
					   .contents_room =
						   setup->max_contents * JOURNAL_ROOM_FACTOR,
					   .no_execute = setup->no_execute,
					   .on_cpu = setup->on_cpu };
	const char *libraries = arena_printf(arena, "%s/lib", folder);
	const char *preload =
		install_preloaded(setup->on_cpu ? COUNT_OF(preloaded) : 1, libraries, arena, error);
	bool has_blank = strchr(folder, ' ');
	struct strings given = { 0 };

	if (!command_can_load_from(folder))
		return error_set(
			error,
			"%s: no library can be loaded from here (noexec, or a colon in the path); set TMPDIR",
			folder);
	if (!preload || (setup->on_cpu && !install_cpu_device(libraries, arena, error)) ||
	    (setup->on_cpu && !plug_in_install(folder, arena, error)) ||
	    !file_write(arena_printf(arena, "%s/" JOURNAL_CONTROL_FILE, folder),
			(struct span){ (char *)&control, sizeof control }, error))
		return false;
	for (char **variable = environ; *variable; variable++)
		VEC_PUSH(environment->variables, *variable);
	command_list_switches(&given);
	VEC_EACH (setting, given)
		set_variable(environment, *setting);
	VEC_RELEASE(given);
	set_variable(environment, arena_printf(arena, JOURNAL_FOLDER_VARIABLE "=%s", folder));
	if (setup->on_cpu)
		set_variable(environment, arena_printf(arena, CPU_ENV_ARCH "=%s", setup->arch));
	if (setup->on_cpu && setup->cpu_devices > 1)
		set_variable(environment,
			     arena_printf(arena, CPU_ENV_DEVICES "=%u", setup->cpu_devices));
	/* A race that a GPU would let pass is for the comparison to find, not for the tests. */
	if (setup->on_cpu && !is_set(CPU_ENV_HAZARDS "="))
		set_variable(environment, CPU_ENV_HAZARDS "=0");
	extend_list(environment, "LD_PRELOAD", NULL, preload);
	extend_list(environment, "LD_LIBRARY_PATH", setup->on_cpu || has_blank ? libraries : NULL,
		    setup->nvrtc ? path_parent(arena, setup->nvrtc) : NULL);
	if (setup->cuda_root && !is_set("CUDA_PATH=") && !is_set("CUDA_HOME="))
		set_variable(environment, arena_printf(arena, "CUDA_PATH=%s", setup->cuda_root));
	/* AddressSanitizer otherwise refuses to start behind any preloaded library. */
	extend_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", NULL);
	VEC_PUSH(environment->variables, NULL);
	return true;
}

/* Signals that would end kreplay go to the command instead, and what it then leaves is kept. A
 * terminal sends them to both by itself. */
static void wait_for(pid_t child, const sigset_t *awaited, struct command_run *run)
{
	int status = 0;
	siginfo_t info;

	while (waitpid(child, &status, WNOHANG) == 0) {
		if (sigwaitinfo(awaited, &info) <= 0 || info.si_signo == SIGCHLD)
			continue;
		run->signal = info.si_signo;
		if (info.si_code != SI_KERNEL)
			kill(child, info.si_signo);
	}
	run->status = WIFSIGNALED(status) ? BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool run_command(const struct strings *words, char **envp, struct arena *arena,
			struct command_run *run, struct error *error)
{
	static const int passed_on[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	char **argv = ARENA_NEW(arena, char *, words->count + 1);
	sigset_t awaited, before;

	memcpy((void *)argv, (void *)words->items, words->count * sizeof *argv);
	sigemptyset(&awaited);
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		sigaddset(&awaited, passed_on[i]);
	sigprocmask(SIG_BLOCK, &awaited, &before);
	pid_t child = subprocess_start(&(struct subprocess){
		.program = argv[0], .argv = argv, .envp = envp, .foreground = &before });

	if (child > 0 && errno)
		complain("%s: cannot run it: %s", argv[0], strerror(errno));
	if (child > 0)
		wait_for(child, &awaited, run);
	else
		error_format(error, "cannot start a process: %s", strerror(errno));
	cleanup_resume_signals(&before);
	return child > 0;
}

static bool check_journals(const char *folder, struct arena *arena, struct error *error)
{
	struct journal_control control = { 0 };
	struct strbuf bytes = STRBUF_INIT;
	bool ok =
		file_read(arena_printf(arena, "%s/" JOURNAL_CONTROL_FILE, folder), &bytes, error) ||
		error_prefix(
			error,
			"the command removed the temporary files that kreplay records into (set"
			" TMPDIR to a folder that it leaves alone): ");

	memcpy(&control, bytes.data, MIN_OF(bytes.size, sizeof control));
	strbuf_release(&bytes);
	return ok && (!control.failure ||
		      error_set(error, "a process could not write its journal in %s (TMPDIR): %s",
				folder, strerror((int)control.failure)));
}

bool command_record(const struct command_setup *setup, struct arena *arena, struct command_run *run,
		    struct error *error)
{
	struct environment environment = { .arena = arena };

	*run = (struct command_run){ .journals = tempdir_make(arena, "capture", error) };
	bool ok = run->journals && prepare(setup, run->journals, &environment, error) &&
		  run_command(setup->words, (char **)environment.variables.items, arena, run,
			      error) &&
		  check_journals(run->journals, arena, error);

	VEC_RELEASE(environment.variables);
	return ok;
}
