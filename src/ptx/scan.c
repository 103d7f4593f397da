#include "ptx/scan.h"

#include "ptx/parser.h"

struct span ptx_target(struct span ptx)
{
	struct lexer lexer = lexer_start(ptx, NULL);
	lexer_skip_past(&lexer, ".target");
	return lexer_token(&lexer);
}

/* A library's module has megabytes, so tokens are made only from the line that mentions the
 * directive, or from an earlier one that may open a comment around it. */
struct span ptx_next_entry(struct span *rest)
{
	for (const char *at; rest->size && (at = memmem(rest->data, rest->size, ".entry", 6));) {
		const char *comment = memchr(rest->data, '*', (size_t)(at - rest->data));
		const char *line =
			memrchr(rest->data, '\n', (size_t)((comment ? comment : at) - rest->data));
		struct lexer lexer =
			lexer_start(span_from(*rest, line ? (size_t)(line - rest->data) : 0), NULL);
		bool found = false;
		for (; lexer.text <= at; lexer_next(&lexer))
			found = lexer_is(&lexer, ".entry");
		*rest = lexer_rest(&lexer);
		if (found && lexer.kind == TOKEN_WORD)
			return lexer_token(&lexer);
	}
	return (struct span){ 0 };
}

struct span ptx_find_entry(struct span ptx, const char *name)
{
	for (struct span entry; (entry = ptx_next_entry(&ptx)).size;) {
		if (!span_is(entry, name))
			continue;
		struct lexer lexer = lexer_start(ptx, NULL);
		while (lexer.kind != TOKEN_END && !lexer_is(&lexer, ";") && !lexer_is(&lexer, "{"))
			if (lexer_is(&lexer, ".pragma"))
				lexer_skip_past(&lexer, ";");
			else
				lexer_next(&lexer);
		if (lexer_is(&lexer, "{"))
			return ptx;
		ptx = lexer_rest(&lexer);
	}
	return (struct span){ 0 };
}

static int scan_params(struct lexer lexer, struct image_param *params, int room)
{
	int count = 0;
	lexer_next(&lexer);
	if (!lexer_accept(&lexer, "("))
		return 0;
	for (uint64_t end = 0; !lexer_accept(&lexer, ")") && !lexer_is(&lexer, ".hidden");
	     lexer_accept(&lexer, ",")) {
		struct ptx_symbol param = parse_specifiers(&lexer);
		param.name = "";
		lexer_next(&lexer);
		uint64_t offset = align_up(end, param.alignment);
		end = offset + parse_dimensions(&lexer, &param).strides[0];
		if (count == room || end == offset || end > UINT32_MAX)
			return -1;
		params[count++] =
			(struct image_param){ (uint32_t)offset, (uint32_t)(end - offset) };
	}
	return count;
}

int ptx_scan_params(struct span entry, struct image_param *params, int room)
{
	struct escape escape;
	if (setjmp(escape.jump))
		return -1;
	return entry.data ? scan_params(lexer_start(entry, &escape), params, room) : -1;
}
