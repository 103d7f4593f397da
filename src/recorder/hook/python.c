/* python.c - offers the PyTorch plug-in to each Python interpreter.
 *
 * PyTorch finds it by an entry point on the module search path. The path is extended here, and not
 * in the command's environment, because commands such as `PYTHONPATH=. pytest` replace it.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recorder/hook/interpose.h"
#include "recorder/hook/journal_format.h"

EXPORTED __attribute__((weak)) void Py_Initialize(void);

__attribute__((constructor)) static void extend_python_path(void)
{
	const char *journals = getenv(JOURNAL_FOLDER_VARIABLE), *path = getenv("PYTHONPATH");
	char folder[PATH_MAX], *extended;

	if (!Py_Initialize || !journals)
		return;
	snprintf(folder, sizeof folder, "%s/" JOURNAL_PYTHON_FOLDER, journals);
	if (access(folder, F_OK) != 0 || (path && strstr(path, folder)) ||
	    asprintf(&extended, "%s%s%s", path ? path : "", path && *path ? ":" : "", folder) < 0)
		return;
	setenv("PYTHONPATH", extended, true);
	free(extended);
}
