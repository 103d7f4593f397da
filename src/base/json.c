#include "base/json.h"

#include <ctype.h>
#include <float.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/match.h"
#include "base/text.h"

static const char *find_nul(struct span text)
{
	const char *end = text.data + text.size;
	const char *raw = memchr(text.data, '\0', text.size);

	if (raw)
		return raw;
	for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), "\\u0000", 6));
	     at++) {
		const char *run = at;

		while (run > text.data && run[-1] == '\\')
			run--;
		if ((at - run) % 2 == 0)
			return at;
	}
	return NULL;
}

struct outline {
	bool is_cut_off; /* it stops inside a string, array or object */
	long deepest;
	size_t values; /* at most so many */
};

static struct outline outline_of(struct span text)
{
	struct outline outline = { .values = 1 };
	bool in_string = false;
	long depth = 0;

	for (size_t i = 0; i < text.size; i++) {
		char c = text.data[i];

		if (c == '"') {
			in_string = !in_string;
		} else if (in_string) {
			i += c == '\\';
		} else {
			depth += (c == '{' || c == '[') - (c == '}' || c == ']');
			outline.values += c == '{' || c == '[' || c == ',';
			outline.deepest = MAX_OF(outline.deepest, depth);
		}
	}
	outline.is_cut_off = in_string || depth > 0;
	return outline;
}

bool json_has_too_many_values(struct span text)
{
	return text.size >= JSON_MOST_VALUES && outline_of(text).values > JSON_MOST_VALUES;
}

static cJSON *refuse(struct span text, const char *at, const char *cause, struct error *error)
{
	struct span rest = { at, (size_t)(text.data + text.size - at) }, excerpt = span_of("");
	size_t line = 1, column = 1;

	for (const char *c = text.data; c < at; c++) {
		line += *c == '\n';
		column = *c == '\n' ? 1 : column + 1;
	}
	span_take_line(&rest, &excerpt);
	error_format(error, "column %zu, near '%.*s'", column, (int)text_cut(excerpt, 24),
		     excerpt.data);
	if (memchr(text.data, '\n', text.size))
		error_prepend(error, "line %zu, ", line);
	error_prepend(error, "%s at ", cause);
	return NULL;
}

static cJSON *explain(struct span text, const char *at, struct error *error)
{
	struct outline outline = outline_of(text);

	if (outline.deepest <= CJSON_NESTING_LIMIT)
		return refuse(text, at,
			      outline.is_cut_off ? "malformed or cut-off JSON" : "malformed JSON",
			      error);
	error_format(error, "the JSON is nested past the limit of %d levels", CJSON_NESTING_LIMIT);
	return NULL;
}

static cJSON *parse(struct span text, bool may_hold_nul, struct error *error)
{
	if (!text.size) {
		error_format(error, "empty where JSON was expected");
		return NULL;
	}
	const char *end = text.data + text.size;
	const char *stop = may_hold_nul ? find_nul(text) : NULL;

	if (stop)
		return refuse(text, stop, "a NUL character", error);
	if (json_has_too_many_values(text)) {
		error_format(error, "the JSON is past the limit of %d values", JSON_MOST_VALUES);
		return NULL;
	}
	cJSON *value = cJSON_ParseWithLengthOpts(text.data, text.size, &stop, false);

	if (!value)
		return explain(text, stop ? stop : text.data, error);
	while (stop < end && isspace((unsigned char)*stop))
		stop++;
	if (stop == end)
		return value;
	cJSON_Delete(value);
	return refuse(text, stop, "more text after the JSON value", error);
}

cJSON *json_parse(struct span text, struct error *error)
{
	return parse(text, true, error);
}

/* cJSON would otherwise drop members in silence, or call a good file malformed. */
static void *allocate_or_die(size_t size)
{
	return xreallocarray(NULL, size, 1);
}

__attribute__((constructor)) static void allocate_on_heap(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){ allocate_or_die, free });
}

/* cJSON's hooks are global, and kreplay runs on one thread. */
static struct arena *parsing_into;

static void *allocate_in_arena(size_t size)
{
	return arena_alloc(parsing_into, size, 1);
}

static void leave_in_arena(void *memory)
{
	(void)memory;
}

/* cJSON gives each number to strtod(), which took 5% of the time to compare unchanged captures
 * (perf). Nearly all are small whole numbers. mk/build.mk sends the call here. */
double __real_strtod(const char *text, char **end);
double __wrap_strtod(const char *text, char **end);

double __wrap_strtod(const char *text, char **end)
{
	int64_t whole = 0;
	size_t size = 0;

	for (; size < DBL_DIG && text[size] >= '0' && text[size] <= '9'; size++)
		whole = whole * 10 + (text[size] - '0');
	if (!size || text[size] || !end)
		return __real_strtod(text, end);
	*end = (char *)text + size;
	return (double)whole;
}

const cJSON *json_parse_in(struct span text, struct arena *arena, struct error *error)
{
	/* strstr() is vectorised; memmem() took 4% of the time to compare unchanged captures. */
	bool may_hold_nul = strlen(text.data) < text.size || strstr(text.data, "\\u0000");

	parsing_into = arena;
	cJSON_InitHooks(&(cJSON_Hooks){ allocate_in_arena, leave_in_arena });
	const cJSON *value = parse(text, may_hold_nul, error);

	allocate_on_heap();
	return value;
}

static size_t token_size(struct span text)
{
	size_t size = 1;

	if (text.data[0] == '"') {
		while (size < text.size && text.data[size] != '"')
			size += text.data[size] == '\\' ? 2 : 1;
		return MIN_OF(size + 1, text.size);
	}
	if (text.data[0] == '-' || isalpha((unsigned char)text.data[0]))
		while (size < text.size && isalpha((unsigned char)text.data[size]))
			size++;
	return size;
}

static bool is_non_finite(struct span token)
{
	return words_hold("nan inf infinity", span_from(token, token.data[0] == '-'));
}

size_t json_copy_value(struct strbuf *out, struct span text)
{
	size_t at = 0, depth = 0;

	do {
		struct span token = { text.data + at,
				      token_size((struct span){ text.data + at, text.size - at }) };
		const char *quote = is_non_finite(token) ? "\"" : "";
		char c = token.data[0];

		depth += (c == '{' || c == '[') - (c == '}' || c == ']');
		strbuf_puts(out, quote);
		strbuf_add(out, token.data, token.size);
		strbuf_puts(out, quote);
		at += token.size;
	} while (depth && at < text.size);
	return at;
}

const char *json_get_string(const cJSON *object, const char *key)
{
	const cJSON *member = json_get(object, key);

	return json_is(member, cJSON_String) ? member->valuestring : NULL;
}

bool json_to_u64(const cJSON *value, uint64_t *out)
{
	if (!json_is(value, cJSON_Number))
		return false;
	double number = value->valuedouble;

	if (!(number >= 0 && number <= 0x1p53) || (double)(int64_t)number != number)
		return false;
	*out = (uint64_t)(int64_t)number;
	return true;
}

/* Of the string that starts at `quote`, in valid JSON. */
static size_t string_size(const char *quote)
{
	size_t size = 1;

	while (quote[size] != '"')
		size += 1 + (quote[size] == '\\');
	return size + 1;
}

char *json_member_as_written(struct span text, const cJSON *object, const char *key,
			     struct arena *arena)
{
	const cJSON *wanted = json_get(object, key), *member = NULL;
	struct strbuf value = STRBUF_INIT;
	long depth = 0;

	if (!wanted)
		return NULL;
	for (size_t at = 0, size; at < text.size; at += size) {
		char c = text.data[at];

		size = c == '"' ? string_size(text.data + at) : 1;
		if (depth == 1 && member == wanted && (c == ',' || c == '}'))
			break;
		if (depth == 1 && c == ':')
			member = member ? member->next : object->child;
		else if (member == wanted && (unsigned char)c > ' ')
			strbuf_add(&value, text.data + at, size);
		depth += (c == '{' || c == '[') - (c == '}' || c == ']');
	}
	return strbuf_move_to(&value, arena);
}

cJSON *json_text(const char *text)
{
	struct strbuf valid = STRBUF_INIT;

	text_add_utf8(&valid, span_of(text));
	cJSON *value = cJSON_CreateString(valid.data);

	strbuf_release(&valid);
	return value;
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
	if (text)
		cJSON_AddItemToObject(object, key, json_text(text));
}

cJSON *json_add_element(cJSON *array)
{
	cJSON *object = cJSON_CreateObject();

	cJSON_AddItemToArray(array, object);
	return object;
}

const cJSON *json_read_file(struct arena *arena, const char *path, struct error *error)
{
	struct span text = file_load_text(arena, path, FILE_ANY_MIB, error);
	const cJSON *value = text.data ? json_parse_in(text, arena, error) : NULL;

	if (text.data && !value)
		error_prepend(error, "%s: ", path);
	return value;
}

char *json_print(struct arena *arena, const cJSON *value)
{
	char *printed = cJSON_PrintUnformatted(value), *kept = arena_strdup(arena, printed);

	free(printed);
	return kept;
}

void json_move_to(struct strbuf *out, cJSON *value, enum json_layout layout)
{
	char *printed =
		layout == JSON_INDENTED ? cJSON_Print(value) : cJSON_PrintUnformatted(value);

	if (!printed) /* past 2 GiB */
		out_of_memory();
	cJSON_Delete(value);
	strbuf_puts(out, printed);
	free(printed);
}

bool json_write_file(const char *path, cJSON *value, struct error *error)
{
	struct strbuf text = STRBUF_INIT;

	json_move_to(&text, value, JSON_INDENTED);
	strbuf_putc(&text, '\n');
	bool ok = file_write(path, strbuf_span(&text), error);

	strbuf_release(&text);
	return ok;
}
