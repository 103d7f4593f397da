#include "compare/flags.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool word_is(const char *word, size_t size, const char *name)
{
	return strlen(name) == size && strncasecmp(word, name, size) == 0;
}

static void cover(struct flags *flags, unsigned kinds)
{
	for (int subject = 0; subject < SUBJECT_COUNT; subject++)
		flags->kinds[subject] |= kinds;
}

static void cover_word(struct flags *flags, const char *word, size_t size)
{
	enum finding_kind kind = finding_kind_named(word, size);

	if (kind != FINDING_KIND_COUNT)
		cover(flags, KIND_BIT(kind));
	else if (word_is(word, size, "kernels"))
		flags->kinds[SUBJECT_KERNELS] = ALL_KINDS;
	else if (word_is(word, size, "benchmarks"))
		flags->kinds[SUBJECT_BENCHMARKS] = ALL_KINDS;
	else
		snprintf(flags->unknown, sizeof flags->unknown, "%.*s", (int)size, word);
}

/* `list` runs up to a closing bracket. */
static void cover_list(struct flags *flags, const char *list)
{
	while (*(list += strspn(list, ", \t\r\n")) != ']') {
		size_t size = strcspn(list, ", \t\r\n]");

		cover_word(flags, list, size);
		list += size;
	}
}

void flags_scan(struct flags *flags, const char *text)
{
	while (text && (text = strchr(text, '['))) {
		const char *name = ++text;
		size_t inside = strcspn(name, "[]"), size = strcspn(name, ":[]");

		if (name[inside] != ']')
			continue;
		flags->skip |= word_is(name, inside, "skip_process_replay");
		flags->pr |= word_is(name, inside, "pr");
		if (!word_is(name, size, "run_process_replay"))
			continue;
		flags->run = true;
		if (size == inside)
			cover(flags, ALL_KINDS);
		else
			cover_list(flags, name + size + 1);
	}
}
