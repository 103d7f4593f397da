#include "finding/finding.h"

#include <string.h>

#define TOPIC_WORDS(id, words) [id] = (words),
const char *const edit_topic_words[TOPIC_COUNT] = { EDIT_TOPICS(TOPIC_WORDS) };

void finding_set_log(struct finding *finding, const char *log, struct arena *arena)
{
	const char *words = strstr(log, "): "); /* after FILE(LINE */

	finding->detail = log;
	finding->detail_is_log = true;
	if (words && finding->kind == FINDING_BROKEN) {
		words += strlen("): ");
		finding->complaint = arena_copy(arena, words, strcspn(words, "\n"));
	}
}

const char *name_of_template(const char *name, struct arena *arena)
{
	const char *open = strchr(name, '<');

	return open && open > name ? arena_copy(arena, name, (size_t)(open - name)) : NULL;
}
