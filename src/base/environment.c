#include "base/environment.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/match.h"
#include "base/text.h"

const char *environment_get(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

char **environment_without_tokens(struct arena *arena, const char *withheld)
{
	/* act, unlike GitHub's runner, exports an action's inputs to each of its steps. */
	static const char tokens[] = "GITHUB_TOKEN=* GH_TOKEN=* INPUT_TOKEN=* "
				     "ACTIONS_RUNTIME_TOKEN=* ACTIONS_ID_TOKEN_*";
	struct strings kept = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (!word_is_among(span_of(*variable), tokens) &&
		    !word_is_among(span_of(*variable), withheld))
			ARENA_PUSH(arena, kept, *variable);
	ARENA_PUSH(arena, kept, NULL);
	return (char **)kept.items;
}

bool environment_has_terminal(int fd)
{
	return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}
