#include "cli/config.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/json.h"
#include "base/match.h"
#include "base/text.h"
#include "benchmark/pattern.h"
#include "cli/option_table.h"
#include "compare/run/elements.h"

/* These describe one run or one machine, or the action needs them before kreplay starts. */
static const char only_flags[] = "config json html keep message help nvrtc cache shard";
static const char ci_settings[] =
	"benchmarks workflow baseline-branches base-branch if-no-baseline comment";

struct config {
	struct options *options;
	struct arena *arena;
	struct error *error;
};

/* `keys` ends in NULL. A key that starts with "//" is a comment. */
static bool check_keys(struct config *config, const cJSON *object, const char *const *keys)
{
	const cJSON *member;

	if (!cJSON_IsObject(object))
		return error_set(config->error, "expected an object");
	cJSON_ArrayForEach (member, object) {
		const char *key = member->string, *nearest = keys[0];

		if (text_starts(key, "//"))
			continue;
		if (cJSON_GetObjectItemCaseSensitive(object, key) != member)
			return error_set(config->error, "the key \"%s\" is repeated", key);
		for (const char *const *known = keys; *known; known++)
			if (text_distance(key, *known) < text_distance(key, nearest))
				nearest = *known;
		if (text_equal(key, nearest))
			continue;
		if (text_distance(key, nearest) <= MAX_OF(2, strlen(key) / 3))
			return error_set(config->error, "unknown key \"%s\"; did you mean \"%s\"?",
					 key, nearest);
		error_format(config->error, "unknown key \"%s\"; the keys here are", key);
		for (const char *const *known = keys; *known; known++)
			error_format(config->error, "%s %s%s", config->error->message, *known,
				     known[1] ? "," : "");
		return false;
	}
	return true;
}

static bool add_scalar(struct strbuf *text, const cJSON *value)
{
	if (cJSON_IsString(value))
		strbuf_puts(text, value->valuestring);
	else if (cJSON_IsNumber(value))
		strbuf_printf(text, "%.15g", value->valuedouble);
	else if (cJSON_IsBool(value))
		strbuf_puts(text, cJSON_IsTrue(value) ? "true" : "false");
	else
		return false;
	return true;
}

/* The value as a flag would have it: a list is joined, and {"f16": 0.01} is "f16=0.01". */
static const char *flag_text(struct config *config, const cJSON *value, const char *separator)
{
	struct strbuf text = STRBUF_INIT;
	const cJSON *item;
	bool ok = true;

	if (!add_scalar(&text, value))
		cJSON_ArrayForEach (item, value) {
			strbuf_separate(&text, separator);
			if (item->string)
				strbuf_printf(&text, "%s=", item->string);
			ok = ok && add_scalar(&text, item);
		}
	const char *kept = strbuf_move_to(&text, config->arena);

	if (ok && *kept)
		return kept;
	error_format(config->error, "expected a value, or a list of values");
	return NULL;
}

static bool in_key(struct config *config, const char *key)
{
	return error_prefix(config->error, "%s: ", key);
}

/* Each of these leaves *out alone if the key is absent. */

static bool read_text(struct config *config, const cJSON *object, const char *key, const char **out)
{
	const char *text = json_get_string(object, key);

	if (text && *text)
		*out = text;
	else if (json_get(object, key))
		return error_set(config->error, "%s: expected a string that is not empty", key);
	return true;
}

static bool read_required(struct config *config, const cJSON *object, const char *key,
			  const char **out)
{
	return read_text(config, object, key, out) &&
	       (*out || error_set(config->error, "\"%s\" is missing", key));
}

static bool read_strings(struct config *config, const cJSON *object, const char *key,
			 struct strings *out)
{
	const cJSON *list = json_get(object, key);

	for (const cJSON *item = cJSON_IsArray(list) ? list->child : list; item;
	     item = item == list ? NULL : item->next) {
		if (!cJSON_IsString(item))
			return error_set(config->error, "%s: expected a string, or a list of them",
					 key);
		ARENA_PUSH(config->arena, *out, item->valuestring);
	}
	return true;
}

static bool read_percent(struct config *config, const cJSON *object, const char *key, bool *given,
			 double *out)
{
	if (!(*given = json_get(object, key)))
		return true;
	const char *text = flag_text(config, json_get(object, key), " ");

	return (text && percent_parse(out, text, config->error)) || in_key(config, key);
}

static bool read_floor(struct config *config, const cJSON *object, struct bench_rule *rule)
{
	if (!(rule->has_floor = json_get(object, "floor")))
		return true;
	const char *text = flag_text(config, json_get(object, "floor"), " ");

	return (text && amount_parse(&rule->floor, text, config->error)) || in_key(config, "floor");
}

static bool read_tolerance(struct config *config, const cJSON *object, const char *key,
			   struct tolerance *out)
{
	if (!json_get(object, key))
		return true;
	const char *text = flag_text(config, json_get(object, key), " ");

	return (text && tolerance_parse(out, text, config->error)) || in_key(config, key);
}

static bool read_better(struct config *config, const cJSON *object, enum better *out)
{
	*out = better_named(json_get_string(object, "better"));
	return *out || !json_get(object, "better") ||
	       error_set(config->error, "better: expected \"lower\" or \"higher\"");
}

/* Calls `read` for each element of the list under `key`. */
static bool read_each(struct config *config, const cJSON *object, const char *key, void *out,
		      bool (*read)(struct config *, const cJSON *, void *))
{
	const cJSON *list = json_get(object, key), *item;
	size_t index = 0;

	if (list && !cJSON_IsArray(list))
		return error_set(config->error, "%s: expected a list", key);
	cJSON_ArrayForEach (item, list) {
		if (!read(config, item, out))
			return error_prefix(config->error, "%s[%zu]: ", key, index);
		index++;
	}
	return true;
}

static bool read_bench_rule(struct config *config, const cJSON *object, void *out)
{
	static const char *const keys[] = { "match", "threshold", "floor", "better", "unit", NULL };
	struct bench_settings *settings = out;
	struct bench_rule rule = { 0 };
	bool ok = check_keys(config, object, keys) &&
		  read_required(config, object, "match", &rule.match) &&
		  read_percent(config, object, "threshold", &rule.has_threshold, &rule.threshold) &&
		  read_floor(config, object, &rule) && read_better(config, object, &rule.better) &&
		  read_text(config, object, "unit", &rule.unit);

	ARENA_PUSH(config->arena, settings->rules, rule);
	return ok;
}

static bool read_log_metric(struct config *config, const cJSON *object, void *out)
{
	static const char *const keys[] = { "name", "pattern", "unit", "better",
					    "skip", "files",   NULL };
	struct bench_settings *settings = out;
	struct log_metric metric = { 0 };
	struct pattern pattern;
	uint64_t skip = 0;

	if (!check_keys(config, object, keys) ||
	    !read_required(config, object, "name", &metric.name) ||
	    !read_required(config, object, "pattern", &metric.pattern) ||
	    !read_text(config, object, "unit", &metric.unit) ||
	    !read_text(config, object, "files", &metric.files) ||
	    !read_better(config, object, &metric.better))
		return false;
	if (json_get(object, "skip") && !json_to_u64(json_get(object, "skip"), &skip))
		return error_set(config->error, "skip: expected a whole number from 0 up");
	if (!pattern_compile(&pattern, metric.pattern, config->error))
		return in_key(config, "pattern");
	pattern_release(&pattern);
	metric.skip = skip;
	ARENA_PUSH(config->arena, settings->logs, metric);
	return true;
}

/* A heading, or {"column": "fwd", "unit": "us", "better": "lower"}. */
static bool read_table_value(struct config *config, const cJSON *value, void *out)
{
	static const char *const keys[] = { "column", "unit", "better", NULL };
	struct table_description *table = out;
	struct column column = { cJSON_GetStringValue(value), .role = ROLE_VALUE };
	bool ok = column.heading || (check_keys(config, value, keys) &&
				     read_required(config, value, "column", &column.heading) &&
				     read_text(config, value, "unit", &column.unit) &&
				     read_better(config, value, &column.better));

	ARENA_PUSH(config->arena, table->columns, column);
	return ok;
}

static bool read_table(struct config *config, const cJSON *object, void *out)
{
	static const char *const keys[] = { "name",   "keys",  "unit-column", "gpu-column",
					    "values", "files", NULL };
	static const enum role roles[] = { ROLE_NAME, ROLE_KEY, ROLE_UNIT, ROLE_GPU };
	struct bench_settings *settings = out;
	struct table_description table = { 0 };

	if (!check_keys(config, object, keys) ||
	    !read_text(config, object, "files", &table.files) ||
	    !read_each(config, object, "values", &table, read_table_value))
		return false;
	if (!table.columns.count)
		return error_set(config->error, "\"values\" must list a column");
	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		struct strings headings = { 0 };

		if (!read_strings(config, object, keys[i], &headings))
			return false;
		for (unsigned rank = 0; rank < headings.count; rank++)
			ARENA_PUSH(config->arena, table.columns,
				   (struct column){ headings.items[rank], roles[i], .rank = rank });
	}
	VEC_EACH (column, table.columns)
		for (const struct column *other = table.columns.items; other < column; other++)
			if (text_equal(column->heading, other->heading))
				return error_set(config->error, "the column \"%s\" is listed twice",
						 column->heading);
	ARENA_PUSH(config->arena, settings->tables, table);
	return true;
}

static bool read_decimal(struct config *config, const cJSON *object, enum decimal *out)
{
	const char *word = json_get_string(object, "decimal");

	*out = text_equal(word, "point")   ? DECIMAL_POINT
	       : text_equal(word, "comma") ? DECIMAL_COMMA
					   : DECIMAL_UNKNOWN;
	return *out || !json_get(object, "decimal") ||
	       error_set(config->error, "decimal: expected \"point\" or \"comma\"");
}

static bool read_benchmarks(struct config *config, const cJSON *object)
{
	static const char *const keys[] = { "files",  "ignore",    "rules",   "logs",
					    "tables", "x-columns", "decimal", NULL };
	struct bench_settings *settings = &config->options->compare.bench;
	struct strings *files = &config->options->benchmarks;

	return check_keys(config, object, keys) &&
	       (files->count || read_strings(config, object, "files", files)) &&
	       read_strings(config, object, "ignore", &settings->ignore) &&
	       read_strings(config, object, "x-columns", &settings->x_columns) &&
	       read_decimal(config, object, &settings->decimal) &&
	       read_each(config, object, "rules", settings, read_bench_rule) &&
	       read_each(config, object, "tables", settings, read_table) &&
	       read_each(config, object, "logs", settings, read_log_metric);
}

/* {"registers": 128}; as growths, the numbers are percentages. */
static bool read_bounds(struct config *config, const cJSON *rule, const char *key, bool is_growth,
			struct resource_bound *bounds)
{
	static const char *const keys[] = { "registers", "shared", "size", "spill", "stack", NULL };
	const cJSON *object = json_get(rule, key);
	bool ok = !object || check_keys(config, object, keys);

	for (enum reason reason = REASON_SPILL; ok && object && reason <= REASON_SIZE; reason++) {
		struct resource_bound *bound = &bounds[reason];
		const char *name = reason_names[reason];
		uint64_t limit = 0;

		if (is_growth) {
			ok = read_percent(config, object, name, &bound->given, &bound->value);
		} else if (json_get(object, name)) {
			ok = json_to_u64(json_get(object, name), &limit) ||
			     error_set(config->error, "%s: expected a whole number from 0 up",
				       name);
			*bound = (struct resource_bound){ true, (double)limit };
		}
	}
	return ok || in_key(config, key);
}

static bool allow_reason(struct config *config, const char *name, struct resource_rule *rule)
{
	for (enum reason reason = REASON_SPILL; reason <= REASON_SIZE; reason++)
		if (text_equal(name, reason_names[reason]))
			return rule->allowed[reason] = true;
	return error_set(
		config->error,
		"allow: '%s' is not one of spill, stack, fp64, occupancy, registers, shared or size",
		name);
}

static bool read_resource_rule(struct config *config, const cJSON *object, const char *match)
{
	struct resource_rule rule = { .match = match, .has_allowed = json_get(object, "allow") };
	struct strings allowed = { 0 };
	bool ok = read_bounds(config, object, "limit", false, rule.limit) &&
		  read_bounds(config, object, "growth", true, rule.growth) &&
		  read_strings(config, object, "allow", &allowed);

	VEC_EACH (name, allowed)
		ok = ok && allow_reason(config, *name, &rule);
	ARENA_PUSH(config->arena, config->options->compare.resource_rules, rule);
	return ok;
}

static bool read_families(struct config *config, const cJSON *object, struct name_rule *rule)
{
	const cJSON *value = json_get(object, "skip-inputs");

	rule->has_skipped_families = value;
	if (!value || (cJSON_IsArray(value) && !value->child))
		return true;
	const char *text = flag_text(config, value, " ");

	return (text && families_parse(&rule->skipped_families, text, config->error)) ||
	       in_key(config, "skip-inputs");
}

static bool read_name_rule(struct config *config, const cJSON *object, void *out)
{
	static const char *const keys[] = { "match",           "rtol",        "atol",
					    "count-threshold", "skip-inputs", NULL };
	static const char *const kernel_keys[] = { "match",           "rtol",        "atol",
						   "count-threshold", "skip-inputs", "limit",
						   "growth",          "allow",       NULL };
	struct name_settings *settings = out;
	bool of_kernels = settings == &config->options->compare.kernels;
	struct name_rule rule = { 0 };
	bool ok = check_keys(config, object, of_kernels ? kernel_keys : keys) &&
		  read_required(config, object, "match", &rule.match) &&
		  read_tolerance(config, object, "rtol", &rule.rtol) &&
		  read_tolerance(config, object, "atol", &rule.atol) &&
		  read_percent(config, object, "count-threshold", &rule.has_count_threshold,
			       &rule.count_threshold) &&
		  read_families(config, object, &rule) &&
		  (!of_kernels || read_resource_rule(config, object, rule.match));

	ARENA_PUSH(config->arena, settings->rules, rule);
	return ok;
}

static bool read_names(struct config *config, const cJSON *object, struct name_settings *settings)
{
	static const char *const keys[] = { "ignore", "rules", NULL };

	return check_keys(config, object, keys) &&
	       read_strings(config, object, "ignore", &settings->ignore) &&
	       read_each(config, object, "rules", settings, read_name_rule);
}

static bool is_setting(const struct option_row *row)
{
	if (row->commands & FOR_DIFF)
		return !words_hold(only_flags, span_of(row->name));
	return words_hold(ci_settings, span_of(row->name));
}

static const struct option_row *row_named(const char *name)
{
	const struct option_row *row = option_table;

	while (row->name && !text_equal(row->name, name))
		row++;
	return row->name ? row : NULL;
}

static bool is_plain_markdown_file(const char *path)
{
	struct stat status;

	return text_ends(path, ".md") && (lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static bool read_option(struct config *config, const struct option_row *row, const cJSON *value)
{
	if ((row->type == OPTION_KINDS || row->type == OPTION_FAMILIES) && cJSON_IsArray(value) &&
	    !value->child)
		return true;
	const char *text = flag_text(config, value, row->type == OPTION_LIST ? "\n" : " ");
	struct options overruled = { 0 };

	/* A pull request may edit this file, and must not aim a report at a script. */
	if (text && text_equal(row->name, "markdown") && !is_plain_markdown_file(text))
		return error_set(config->error, "expected a name that ends in .md, and is no link");
	/* A value that a flag overrules is still checked, so that it does not fail another day. */
	bool ok = text &&
		  option_set(map_get(&config->options->given, span_of(row->name)) ? &overruled
										  : config->options,
			     row, text, config->error);

	options_release(&overruled);
	return ok;
}

static bool read_member(struct config *config, const cJSON *member)
{
	struct compare_settings *settings = &config->options->compare;

	if (text_starts(member->string, "//") || cJSON_IsNull(member))
		return true;
	if (text_equal(member->string, "kernels"))
		return read_names(config, member, &settings->kernels);
	if (text_equal(member->string, "schedules"))
		return read_names(config, member, &settings->schedules);
	if (text_equal(member->string, "benchmarks") && cJSON_IsObject(member))
		return read_benchmarks(config, member);
	return read_option(config, row_named(member->string), member);
}

static bool read_root(struct config *config, const cJSON *root)
{
	struct strings keys = { 0 };
	const cJSON *member;
	bool ok = true;

	for (const struct option_row *row = option_table; row->name; row++) {
		if (is_setting(row))
			ARENA_PUSH(config->arena, keys, row->name);
		else if (row->commands & FOR_CI && json_get(root, row->name))
			ok = error_set(
				config->error,
				"\"%s\" cannot be set in this file; give it on the command line or as "
				"an input of the action",
				row->name);
	}
	ARENA_PUSH(config->arena, keys, "kernels");
	ARENA_PUSH(config->arena, keys, "schedules");
	ARENA_PUSH(config->arena, keys, NULL);
	ok = ok && check_keys(config, root, keys.items);
	cJSON_ArrayForEach (member, root)
		ok = ok && (read_member(config, member) || in_key(config, member->string));
	return ok;
}

bool config_read(struct options *options, struct error *error)
{
	struct config config = { options, &options->arena, error };
	struct span text = file_load_text(&options->arena, options->config, FILE_ANY_MIB, error);

	if (!text.data)
		return false;
	options->config_text = text;
	const cJSON *root = json_parse_in(text, &options->arena, error);
	bool ok = root && read_root(&config, root);

	if (!root && text.size)
		error_format(
			error,
			"%s; JSON has no comma before a closing bracket, and no comments (but a "
			"key that starts with // is ignored)",
			error->message);
	return ok || error_prefix(error, "%s: ", options->config);
}
