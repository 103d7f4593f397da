/* json_quick.c - each function takes the place in the text and returns the place after what it
 * read, or NULL to give up. The NUL after the text stops every one of them.
 */
#include "base/json_quick.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/text.h"

enum { DEEPEST = 64, EXACT_DIGITS = 15, LONGEST_NUMBER = 40, NODES_AT_ONCE = 12 };
/* Most strings are shorter than a stride, and most lines of a source shorter than a leap. */
enum { STRIDE = 16, LEAP = 64 };

struct parser {
	struct arena *arena;
	char *strings; /* room for all still to come, which are no longer than their text */
	cJSON *nodes;
	size_t nodes_left;
	unsigned depth;
};

static cJSON *new_node(struct parser *parser)
{
	if (!parser->nodes_left) {
		parser->nodes = ARENA_NEW(parser->arena, cJSON, NODES_AT_ONCE);
		parser->nodes_left = NODES_AT_ONCE;
	}
	parser->nodes_left--;
	return parser->nodes++;
}

static const char *skip_blanks(const char *at)
{
	while (__builtin_expect(*at <= ' ', 0) &&
	       (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
		at++;
	return at;
}

/* Copies `width` bytes, and returns how many come before the first quote, backslash or NUL. */
static inline unsigned copy_plain(char *out, const char *at, unsigned width)
{
#ifdef __SSE2__
	uint64_t found = 0;

#pragma GCC unroll 4
	for (unsigned i = 0; i < width; i += STRIDE) {
		__m128i bytes = _mm_loadu_si128((const void *)(at + i));
		__m128i stops = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
				_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')) |
				_mm_cmpeq_epi8(bytes, _mm_setzero_si128());

		_mm_storeu_si128((void *)(out + i), bytes);
		found |= (uint64_t)_mm_movemask_epi8(stops) << i;
	}
	return found ? (unsigned)__builtin_ctzll(found) : width;
#else
	unsigned plain = 0;

	memcpy(out, at, width);
	while (plain < width && at[plain] && at[plain] != '"' && at[plain] != '\\')
		plain++;
	return plain;
#endif
}

/* Of a \uXXXX; 0 if it is not one. */
static uint32_t escaped_unit(const char *at)
{
	uint32_t unit = 0;

	if (at[0] != '\\' || at[1] != 'u')
		return 0;
	for (int i = 2; i < 6; i++) {
		int digit = text_hex_digit(at[i]);

		if (digit < 0)
			return 0;
		unit = unit << 4 | (uint32_t)digit;
	}
	return unit;
}

static const char *read_code_point(const char *at, uint32_t *code)
{
	*code = escaped_unit(at);
	if (!*code || (*code & 0xfc00) == 0xdc00)
		return NULL;
	if ((*code & 0xfc00) != 0xd800)
		return at + 6;
	uint32_t low = escaped_unit(at + 6);

	*code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
	return (low & 0xfc00) == 0xdc00 ? at + 12 : NULL;
}

static const char *read_long_string(struct parser *parser, const char *at)
{
	static const char escapes[256] = {
		['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
		['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'
	};
	char *out = parser->strings;
	uint32_t code;

	for (;;) {
		unsigned plain;

		for (; (plain = copy_plain(out, at, LEAP)) == LEAP; at += LEAP)
			out += LEAP;
		at += plain;
		out += plain;
		if (*at != '\\')
			break;
		if (escapes[(unsigned char)at[1]]) {
			*out++ = escapes[(unsigned char)at[1]];
			at += 2;
		} else if ((at = read_code_point(at, &code))) {
			out = text_encode(out, code);
		} else {
			return NULL;
		}
	}
	*out = '\0';
	parser->strings = out + 1;
	return *at ? at + 1 : NULL;
}

static inline const char *read_string(struct parser *parser, const char *at, char **string)
{
	char *out = *string = parser->strings;
	unsigned size = copy_plain(out, ++at, STRIDE);

	if (at[size] != '"')
		return read_long_string(parser, at);
	out[size] = '\0';
	parser->strings = out + size + 1;
	return at + size + 1;
}

static const char *read_number(const char *start, cJSON *node)
{
	const char *at = start;
	uint64_t whole = 0;
	char *end;

	node->type = cJSON_Number;
	for (; *at >= '0' && *at <= '9' && at - start <= EXACT_DIGITS; at++)
		whole = whole * 10 + (uint64_t)(*at - '0');
	node->valuedouble = (double)(int64_t)whole;
	if (at > start && at - start <= EXACT_DIGITS && *at != '.' && (*at | 0x20) != 'e')
		return at;
	size_t size = strspn(start, "0123456789+-.eE");

	if ((at == start && *at != '-') || size > LONGEST_NUMBER)
		return NULL;
	node->valuedouble = strtod(start, &end);
	return end == start + size ? end : NULL;
}

static const char *read_word(const char *at, const char *word, int type, cJSON *node)
{
	node->type = type;
	return text_starts(at, word) ? at + strlen(word) : NULL;
}

static const char *read_members(struct parser *parser, const char *at, cJSON *node);

/* Inlined, so that only arrays and objects pay for a call. */
static inline __attribute__((always_inline)) const char *read_value(struct parser *parser,
								    const char *at, cJSON *node)
{
	switch (*at) {
	case '"':
		node->type = cJSON_String;
		return read_string(parser, at, &node->valuestring);
	case '{':
	case '[':
		return read_members(parser, at, node);
	case 't':
		return read_word(at, "true", cJSON_True, node);
	case 'f':
		return read_word(at, "false", cJSON_False, node);
	case 'n':
		return read_word(at, "null", cJSON_NULL, node);
	default:
		return read_number(at, node);
	}
}

static const char *read_key(struct parser *parser, const char *at, cJSON *member)
{
	if (*at != '"' || !(at = read_string(parser, at, &member->string)))
		return NULL;
	at = skip_blanks(at);
	return *at == ':' ? skip_blanks(at + 1) : NULL;
}

static const char *read_members(struct parser *parser, const char *at, cJSON *node)
{
	bool keyed = *at == '{';
	unsigned initials = 0;
	char closing = keyed ? '}' : ']';

	node->type = keyed ? cJSON_Object : cJSON_Array;
	at = skip_blanks(at + 1);
	if (*at == closing)
		return at + 1;
	if (++parser->depth > DEEPEST)
		return NULL;
	for (cJSON **link = &node->child;; at = skip_blanks(at + 1)) {
		cJSON *member = *link = new_node(parser);

		link = &member->next;
		if ((keyed && !(at = read_key(parser, at, member))) ||
		    !(at = read_value(parser, at, member)))
			return NULL;
		if (keyed)
			initials |= json_initial_bit(member->string);
		at = skip_blanks(at);
		if (*at != ',')
			break;
	}
	node->valueint = (int)initials;
	parser->depth--;
	return *at == closing ? at + 1 : NULL;
}

const cJSON *json_quick(struct span text, struct arena *arena)
{
	if (json_has_too_many_values(text))
		return NULL;
	struct parser parser = { .arena = arena,
				 .strings = arena_alloc(arena, text.size + JSON_QUICK_SLACK, 1) };
	cJSON *root = new_node(&parser);
	const char *end = read_value(&parser, skip_blanks(text.data), root);

	return end && skip_blanks(end) == text.data + text.size ? root : NULL;
}
