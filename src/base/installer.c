#include "base/installer.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/process.h"

#define VARIABLE "KREPLAY_INSTALLER"

enum { TIMEOUT_SECONDS = 900 };

bool installer_run(const char *tool, struct arena *arena, const char **path, struct error *error)
{
	char *argv[] = { (char *)environment_get(VARIABLE, NULL), (char *)tool, NULL };
	struct strbuf printed = STRBUF_INIT;
	/* The installer runs kreplay to learn what the machine has, which must not call it again.
	 */
	bool ok = !argv[0] ||
		  subprocess_output(argv, environment_without_tokens(arena, VARIABLE "=*"),
				    STDERR_FILENO, TIMEOUT_SECONDS, &printed, error);

	*path = ok && printed.size ? arena_copy(arena, printed.data, strcspn(printed.data, "\n"))
				   : NULL;
	strbuf_release(&printed);
	return ok;
}
