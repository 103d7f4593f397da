#include "cli/options.h"

#include "base/text.h"
#include "capture/compiler_options.h"
#include "cli/option_table.h"
#include "compare/pairs/rules.h"
#include "compare/run/elements.h"

enum { LARGEST_NUMBER = 1 << 24, NEAR_ENOUGH = 3, SHA_DIGITS = 40 };

static bool parse_choice(const char *choices, const char *value, unsigned *out, struct error *error)
{
	const char *choice = choices;

	for (*out = 0; *choice; ++*out) {
		size_t size = strcspn(choice, "|");

		if (span_is((struct span){ choice, size }, value))
			return true;
		choice += size + (choice[size] == '|');
	}
	return error_set(error, "expected %s", choices);
}

static bool parse_real(const char *value, double *out, struct error *error)
{
	char *end;

	*out = strtod(value, &end);
	return (!*end && *out > 0 && *out <= LARGEST_NUMBER) ||
	       error_set(error, "expected a number above 0, up to %d", LARGEST_NUMBER);
}

static bool parse_arch(const char *value, const char **out, struct error *error)
{
	struct arena arena = { 0 };
	bool known = compiler_real_arch(&arena, value);

	arena_release(&arena);
	*out = value;
	return known || error_set(error, "expected a CUDA architecture such as sm_80");
}

static bool parse_sha(const char *value, const char **out, struct error *error)
{
	*out = value;
	return (strspn(value, "0123456789abcdef") == SHA_DIGITS && !value[SHA_DIGITS]) ||
	       error_set(error, "expected all %d digits of a commit's sha, in lower case",
			 SHA_DIGITS);
}

bool option_set(struct options *options, const struct option_row *row, const char *value,
		struct error *error)
{
	void *field = (char *)options + row->field;

	switch (row->type) {
	case OPTION_SWITCH:
		*(bool *)field = text_equal(value, "true");
		return *(bool *)field || text_equal(value, "false") ||
		       error_set(error, "expected true or false");
	case OPTION_TEXT:
		*(const char **)field = value;
		return true;
	case OPTION_CHOICE:
		return parse_choice(row->value, value, field, error);
	case OPTION_NUMBER:
		return (dtype_parse(DTYPE_U64, value, field) &&
			*(uint64_t *)field - 1 < LARGEST_NUMBER) ||
		       error_set(error, "expected a whole number from 1 to %d", LARGEST_NUMBER);
	case OPTION_REAL:
		return parse_real(value, field, error);
	case OPTION_ARCH_NAME:
		return parse_arch(value, field, error);
	case OPTION_TOLERANCE:
		return tolerance_parse(field, value, error);
	case OPTION_FAIL_ON:
		return policy_set_fail_on(field, value, error);
	case OPTION_KINDS:
		return policy_parse_kinds(field, value, error);
	case OPTION_FAMILIES:
		return families_parse(field, value, error);
	case OPTION_LIST:
		ARENA_PUSH(&options->arena, *(struct strings *)field, value);
		return true;
	case OPTION_PERCENT:
		return percent_parse(field, value, error);
	case OPTION_AMOUNT:
		return amount_parse(field, value, error);
	case OPTION_ID:
		return (dtype_parse(DTYPE_U64, value, field) && *(uint64_t *)field) ||
		       error_set(error, "expected a whole number above 0");
	case OPTION_SHA:
		return parse_sha(value, field, error);
	case OPTION_SHARD:
		return partition_parse(field, value, error);
	}
	BUG("an option of no type");
}

static const struct option_row *find_row(const char *name, enum command_bit command,
					 struct error *error)
{
	const char *nearest = NULL;
	size_t least = NEAR_ENOUGH;

	for (const struct option_row *row = option_table; row->name; row++) {
		size_t distance = text_distance(name, row->name);

		if (row->commands & command && !distance)
			return row;
		if (strlen(name) >= NEAR_ENOUGH && text_starts(row->name, name))
			distance = 1; /* it was cut short */
		if (row->commands & command && distance < least) {
			nearest = row->name;
			least = distance;
		}
	}
	if (nearest)
		error_format(error, "unknown option --%s; did you mean --%s?", name, nearest);
	else
		error_format(error, "unknown option --%s; --help lists this command's options",
			     name);
	return NULL;
}

/* Takes "--name", "--name=value" or "--name value" off *argv. */
static bool parse_option(struct options *options, enum command_bit command, char ***argv,
			 struct error *error)
{
	const char *word = *(*argv)++;
	char name[64];

	word = text_equal(word, "-h")   ? "help"
	       : text_equal(word, "-o") ? "output"
					: word + strspn(word, "-");
	const char *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;

	snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
	const struct option_row *row = find_row(name, command, error);

	if (!row)
		return false;
	if (!value && row->value && !**argv)
		return error_set(error, "--%s needs a value: %s", name, row->value);
	if (!value)
		value = row->value ? *(*argv)++ : "true";
	if (*value)
		map_keep_first(&options->given, span_of(row->name), row);
	return !*value || option_set(options, row, value, error) ||
	       error_prefix(error, "--%s '%s': ", name, value);
}

bool options_parse(struct options *options, enum command_bit command, char **argv,
		   struct error *error)
{
	bool only_operands = false;

	*options = (struct options){ .policy.fail_on = DEFAULT_FAIL_ON };
	for (const struct option_row *row = option_table; row->name; row++)
		if (row->fallback && !option_set(options, row, row->fallback, error))
			BUG("an option's default is not valid");
	while (*argv) {
		if (only_operands || (*argv)[0] != '-' || !(*argv)[1]) {
			ARENA_PUSH(&options->arena, options->operands, *argv++);
		} else if (text_equal(*argv, "--")) {
			only_operands = true;
			argv++;
		} else if (!parse_option(options, command, &argv, error)) {
			return false;
		}
	}
	options->compare.html_details = options->html != NULL;
	return true;
}

void options_print_help(FILE *stream, enum command_bit command)
{
	const struct option_group *next = option_groups;
	const char *heading = NULL;

	for (const struct option_row *row = option_table; row->name; row++) {
		if (text_equal(row->name, next->first))
			heading = next++->heading;
		if (!(row->commands & command))
			continue;
		if (heading)
			fprintf(stream, "\n%s:\n", heading);
		heading = NULL;
		fprintf(stream, "  --%s%s%s\n      %s", row->name, row->value ? " " : "",
			row->value ? row->value : "", row->help);
		if (row->fallback)
			fprintf(stream, " (default: %s)", row->fallback);
		fputc('\n', stream);
	}
}

void options_release(struct options *options)
{
	map_release(&options->given);
	arena_release(&options->arena);
}
