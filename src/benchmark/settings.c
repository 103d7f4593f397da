#include "benchmark/settings.h"

#include <math.h>

#include "base/match.h"

bool percent_parse(double *percent, const char *text, struct error *error)
{
	char *end;

	*percent = strtod(text, &end);
	return (end != text && !end[*end == '%'] && isfinite(*percent) && *percent >= 0) ||
	       error_set(error, "expected a percentage from 0 up");
}

bool amount_parse(struct amount *amount, const char *text, struct error *error)
{
	struct span whole = span_of(text), number = { text, number_size(whole, false) };

	amount->unit = unit_parse(text + number.size);
	if (!number_parse(number, DECIMAL_UNKNOWN, &amount->value, error) ||
	    !isfinite(amount->value) || amount->value < 0)
		return error_set(error, "'%s' is not an amount such as 0.5 or 2us", text);
	if (amount->unit.dimension[0] && !amount->unit.known)
		return error_set(error,
				 "'%s' ends in an unknown unit; leave it out to mean each "
				 "result's own",
				 text);
	amount->value *= amount->unit.scale;
	return true;
}

static bool matches_any(const char *pattern, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && pattern_matches(pattern, names[i]))
			return true;
	return false;
}

static bool reaches(const char *pattern, const struct rule_names *names)
{
	return matches_any(pattern, names->own, COUNT_OF(names->own)) ||
	       matches_any(pattern, names->inherited, COUNT_OF(names->inherited));
}

bool bench_ignores(const struct bench_settings *settings, const struct rule_names *names)
{
	VEC_EACH (pattern, settings->ignore)
		if (reaches(*pattern, names))
			return true;
	return false;
}

struct bench_rule bench_rule_for(const struct bench_settings *settings,
				 const struct rule_names *names)
{
	struct bench_rule merged = { .threshold = settings->threshold, .floor = settings->floor };

	VEC_EACH (rule, settings->rules) {
		if (!reaches(rule->match, names))
			continue;
		if (rule->has_threshold)
			merged.threshold = rule->threshold;
		if (rule->has_floor)
			merged.floor = rule->floor;
		if (!matches_any(rule->match, names->own, COUNT_OF(names->own)))
			continue;
		bool is_broad =
			matches_any(rule->match, names->inherited, COUNT_OF(names->inherited));

		if (rule->better) {
			merged.better = rule->better;
			merged.is_broad = is_broad;
		}
		if (rule->unit && !is_broad)
			merged.unit = rule->unit;
	}
	return merged;
}

struct limits bench_limits_for(const struct bench_settings *settings,
			       const struct rule_names *names, const struct unit *unit)
{
	struct bench_rule rule = bench_rule_for(settings, names);
	struct limits limits = { rule.threshold / 100, 0 };

	if (!rule.floor.unit.dimension[0])
		limits.floor = rule.floor.value * unit->scale;
	else if (strcmp(rule.floor.unit.dimension, unit->dimension) == 0)
		limits.floor = rule.floor.value;
	return limits;
}
