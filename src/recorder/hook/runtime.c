/* runtime.c - passes on our libcudart's advice, and notes why a copy of NVIDIA's was started.
 *
 * NVIDIA's cannot run on the CPU device. It starts once in a process, by asking for the driver's
 * private tables. Counting the GPUs starts it too, so the callers on the stack tell the cause.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <fnmatch.h>

#include "recorder/hook/compiler.h"
#include "recorder/hook/driver.h"

enum { MOST_FRAMES = 32 };

EXPORTED hook_advise_fn kreplayAdvise;

void kreplayAdvise(const char *words)
{
	if (!hook_is_active())
		return;
	journal_lock();
	journal_advise(words);
	journal_unlock();
}

/* The first row that matches any caller decides. */
static const struct {
	const char *symbol;
	enum runtime_cause cause;
} causes[] = {
	{ "__cuda*egister*", RUNTIME_INCIDENTAL },
	{ "cudaGetDeviceCount", RUNTIME_ASKED },
	{ "cuda*GetVersion", RUNTIME_ASKED },
	{ "cuda[A-Z]*", RUNTIME_USED },
};

static enum runtime_cause find_cause(void)
{
	void *frames[MOST_FRAMES];
	const char *symbols[MOST_FRAMES];
	int depth = backtrace(frames, MOST_FRAMES), count = 0;
	Dl_info info;

	for (int i = 0; i < depth; i++)
		if (dladdr(frames[i], &info) && info.dli_sname)
			symbols[count++] = info.dli_sname;
	for (size_t row = 0; row < sizeof causes / sizeof *causes; row++)
		for (int i = 0; i < count; i++)
			if (fnmatch(causes[row].symbol, symbols[i], 0) == 0)
				return causes[row].cause;
	return RUNTIME_UNKNOWN;
}

/* The compilers ask too, but go on. */
HOOK(cuGetExportTable)
{
	const char *caller = interpose_file_of(hook_caller);
	int result = real(table, id);

	if (result == CUDA_SUCCESS || compiler_is_running() || strstr(caller, "libnvrtc") ||
	    strstr(caller, "libnvJitLink") || strstr(caller, "libnvvm") ||
	    !interpose_beside(real, CPU_REPORT_SYMBOL))
		return result;
	enum runtime_cause cause = find_cause();

	journal_lock();
	journal_note_context();
	event_begin(EVENT_RUNTIME);
	event_number(cause);
	event_number(strstr(caller, "/cuda/bindings/") != NULL);
	event_end();
	journal_unlock();
	return result;
}
