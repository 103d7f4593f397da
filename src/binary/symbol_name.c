#include "binary/symbol_name.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/demangle.h"
#include "base/text.h"

enum { HASH_DIGITS = 8, MOST_LENGTH_DIGITS = 3 };

/* "HASH_10_filters_cu_", after which come a hash and perhaps a process id. */
static size_t least_size_of_file_id(const char *text)
{
	char *end;

	if (strspn(text, "0123456789abcdef") != HASH_DIGITS || text[HASH_DIGITS] != '_')
		return 0;
	unsigned long size = strtoul(text + HASH_DIGITS + 1, &end, 10);

	return *end == '_' && size < strlen(end) ? (size_t)(end - text) + size + 2 : 0;
}

/* "300001_SM_750_800_NS", which runs into the length of the next name. */
static size_t least_size_of_versions(const char *text)
{
	enum { VERSION_DIGITS = 6 };
	const char *end = text + strspn(text, "0123456789");

	if (end - text < VERSION_DIGITS)
		return 0;
	while (*end == '_' && (isdigit((unsigned char)end[1]) || text_starts(end, "_SM") ||
			       text_starts(end, "_NS")))
		end += isdigit((unsigned char)end[1]) ? 1 + strspn(end + 1, "0123456789") : 3;
	return (size_t)(end - text) - MOST_LENGTH_DIGITS;
}

static const struct made_up_scope {
	const char *start;
	size_t (*least_size)(const char *rest); /* 0 if it is no such scope after all */
	const char *stable;
} scopes[] = {
	{ "_GLOBAL__N__", least_size_of_file_id, "_GLOBAL__N_1" },
	{ "_INTERNAL_", least_size_of_file_id, "_INTERNAL_" },
	{ "CUB_", least_size_of_versions, "_VERSION_" },
	{ "THRUST_", least_size_of_versions, "_VERSION_" },
	{ "_V_", least_size_of_versions, "_VERSION_" },
};

/* Under -rdc, a local name follows "__nv_static_32_", 32 characters and "_". */
static const char *without_static_prefix(const char *symbol)
{
	static const char prefix[] = "__nv_static_";
	char *end;

	if (!text_starts(symbol, prefix))
		return symbol;
	unsigned long size = strtoul(symbol + strlen(prefix), &end, 10);

	return size && *end == '_' && size < strlen(end + 1) && end[size + 1] == '_'
		       ? end + size + 2
		       : symbol;
}

/* The made-up scope whose name starts at `name`, with its length, or an absent span. The digits
 * before it may end another name, so its length is the fewest of them that are enough. */
static struct span scope_at(const char *first, const char *name, const struct made_up_scope *scope)
{
	size_t prefix = strlen(scope->start);
	size_t least = text_starts(name, scope->start) ? scope->least_size(name + prefix) : 0;

	for (const char *digits = name; least && digits > first &&
					name - digits < MOST_LENGTH_DIGITS &&
					isdigit((unsigned char)digits[-1]);) {
		size_t size = strtoul(--digits, NULL, 10);

		if (size >= prefix + least && size <= strlen(name))
			return (struct span){ digits, (size_t)(name - digits) + size };
	}
	return (struct span){ 0 };
}

void symbol_name_stable(struct strbuf *out, const char *symbol)
{
	const char *rest = without_static_prefix(symbol);

	for (const char *at = rest; *at; at++) {
		if (at == rest || !isdigit((unsigned char)at[-1]) || !strchr("_CT", *at))
			continue;
		for (size_t i = 0; i < COUNT_OF(scopes) && at > rest; i++) {
			struct span found = scope_at(rest, at, &scopes[i]);

			if (!found.data)
				continue;
			strbuf_add(out, rest, (size_t)(found.data - rest));
			strbuf_printf(out, "%zu%s", strlen(scopes[i].stable), scopes[i].stable);
			rest = found.data + found.size;
			at = rest - 1;
		}
	}
	strbuf_puts(out, rest);
}

void symbol_names_forget_path(char *bytes, size_t size)
{
	static const char *const starts[] = { "_GLOBAL__N__", "_INTERNAL_", "__nv_static_" };
	const char *end = bytes + size;

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		for (char *at = bytes;
		     (at = memmem(at, (size_t)(end - at), starts[i], strlen(starts[i])));) {
			size_t digits = strspn(at += strlen(starts[i]), "0123456789");

			if (digits <= MOST_LENGTH_DIGITS && text_starts(at + digits, "__"))
				at += digits + 2;
			if (strspn(at, "0123456789abcdef") == HASH_DIGITS && at[HASH_DIGITS] == '_')
				memset(at, '0', HASH_DIGITS);
		}
}

static void add_spelt(struct strbuf *out, const char *symbol,
		      bool (*spell)(struct strbuf *, const char *))
{
	struct strbuf stable = STRBUF_INIT, spelt = STRBUF_INIT;

	symbol_name_stable(&stable, symbol);
	spell(&spelt, stable.data);
	for (const char *at = spelt.data; *at;)
		if (text_starts(at, "_INTERNAL_::") || text_starts(at, "_VERSION_::"))
			at = strstr(at, "::") + 2;
		else
			strbuf_putc(out, *at++);
	strbuf_release(&stable);
	strbuf_release(&spelt);
}

void symbol_name_display(struct strbuf *out, const char *symbol)
{
	add_spelt(out, symbol, demangle);
}

void symbol_name_short(struct strbuf *out, const char *symbol)
{
	add_spelt(out, symbol, demangle_name);
}
