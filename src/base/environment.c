#include "base/environment.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

const char *environment_get(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

bool environment_has_terminal(int fd)
{
	return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}
