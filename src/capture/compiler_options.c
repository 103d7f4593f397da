#include "capture/compiler_options.h"

#include "base/text.h"

void compiler_options_split(const char *text, struct arena *arena, struct strings *options)
{
	static const char blanks[] = " \t\r\n";

	while (text && *(text += strspn(text, blanks))) {
		struct strbuf word = STRBUF_INIT;
		char quote = 0;

		for (; *text && (quote || !strchr(blanks, *text)); text++) {
			if (*text == quote)
				quote = 0;
			else if (!quote && (*text == '"' || *text == '\''))
				quote = *text;
			else
				strbuf_putc(&word, *text);
		}
		VEC_PUSH(*options, strbuf_move_to(&word, arena));
	}
}

const char *compiler_option_value(const struct strings *options, size_t *at,
				  enum valued_option which)
{
	static const char *const spellings[][2] = {
		[OPTION_ARCH] = { "--gpu-architecture", "-arch" },
		[OPTION_INCLUDE_PATH] = { "--include-path", "-I" },
		[OPTION_PRE_INCLUDE] = { "--pre-include", "-include" },
	};
	const char *word = options->items[*at];

	for (size_t i = 0; i < COUNT_OF(spellings[which]); i++) {
		if (!text_starts(word, spellings[which][i]))
			continue;
		const char *rest = word + strlen(spellings[which][i]);

		if (*rest)
			return rest + strspn(rest, "= ");
		if (*at + 1 < options->count)
			return options->items[++*at];
	}
	return NULL;
}

const char *compiler_real_arch(struct arena *arena, const char *arch)
{
	if (!text_starts(arch, "sm_") && !text_starts(arch, "compute_"))
		return NULL;
	const char *version = strchr(arch, '_') + 1;
	size_t digits = strspn(version, "0123456789");

	if (digits < 2 || strlen(version + digits) > 1)
		return NULL;
	return *arch == 's' ? arch : arena_printf(arena, "sm_%s", version);
}
