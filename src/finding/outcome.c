#include "finding/outcome.h"

#include <math.h>
#include <strings.h>

#include "base/strbuf.h"

#define FINDING_NAME(id, name, stored) name,
static const char *const kind_names[] = { FINDING_KINDS(FINDING_NAME) };

static const struct {
	const char *name;
	int exit_status;
} verdicts[] = {
	[VERDICT_PASS] = { "pass", EXIT_PASSED },
	[VERDICT_ACCEPTED] = { "accepted", EXIT_PASSED },
	[VERDICT_FAIL] = { "fail", EXIT_FINDINGS },
	[VERDICT_SKIPPED] = { "skipped", EXIT_PASSED },
	[VERDICT_BASELINE] = { "baseline", EXIT_PASSED },
	[VERDICT_ERROR] = { "error", EXIT_TROUBLE },
};

const char *finding_kind_name(enum finding_kind kind)
{
	return kind_names[kind];
}

enum finding_kind finding_kind_named(const char *name, size_t size)
{
	enum finding_kind kind = 0;

	while (kind < FINDING_KIND_COUNT &&
	       (strlen(kind_names[kind]) != size || strncasecmp(kind_names[kind], name, size) != 0))
		kind++;
	return kind;
}

const char *verdict_name(enum verdict verdict)
{
	return verdicts[verdict].name;
}

int verdict_exit_status(enum verdict verdict)
{
	return verdicts[verdict].exit_status;
}

static const char *keep_formatted(struct outcome *outcome, const char *format, va_list args)
{
	struct strbuf text = STRBUF_INIT;

	strbuf_vprintf(&text, format, args);
	return strbuf_move_to(&text, &outcome->arena);
}

struct finding *outcome_add(struct outcome *outcome, enum finding_kind kind, const char *name,
			    const char *format, ...)
{
	struct finding finding = { .kind = kind, .name = arena_strdup(&outcome->arena, name) };
	va_list args;

	va_start(args, format);
	finding.message = keep_formatted(outcome, format, args);
	va_end(args);
	VEC_PUSH(outcome->findings, finding);
	return &outcome->findings.items[outcome->findings.count - 1];
}

void outcome_note(struct outcome *outcome, bool warning, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	VEC_PUSH(outcome->notes, (struct note){ .warning = warning,
						.text = keep_formatted(outcome, format, args) });
	va_end(args);
}

void outcome_conclude(struct outcome *outcome, enum verdict verdict, const char *format, ...)
{
	va_list args;

	if (outcome->verdict == VERDICT_ERROR)
		return;
	va_start(args, format);
	outcome->verdict = verdict;
	outcome->why = keep_formatted(outcome, format, args);
	outcome->next_step = NULL;
	va_end(args);
}

void outcome_add_error(struct outcome *outcome, struct largest_error error)
{
	const struct largest_error *known = &outcome->results.largest;

	/* Names break ties, so that the order of the work does not show. */
	if (!error.schedule || !error.buffer || error.error < known->error ||
	    (known->schedule && error.error == known->error &&
	     strcmp(error.schedule, known->schedule) >= 0))
		return;
	error.schedule = arena_strdup(&outcome->arena, error.schedule);
	error.buffer = arena_strdup(&outcome->arena, error.buffer);
	outcome->results.largest = error;
}

size_t outcome_count(const struct outcome *outcome, enum finding_kind kind)
{
	size_t count = 0;

	VEC_EACH (finding, outcome->findings)
		count += finding->kind == kind;
	return count;
}

/* Doubling and halving are equally large. */
static double change_size(const struct finding *finding)
{
	return finding->has_change ? fabs(log1p(fmax(finding->change, -1))) : 0;
}

static int finding_order(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->fails != b->fails)
		return a->fails ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (change_size(a) != change_size(b))
		return change_size(a) > change_size(b) ? -1 : 1;
	const char *keys[][2] = { { a->name, b->name },
				  { a->schedule, b->schedule },
				  { a->head, b->head },
				  { a->base, b->base },
				  { a->message, b->message } };

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		int order = strcmp(keys[i][0] ? keys[i][0] : "", keys[i][1] ? keys[i][1] : "");

		if (order)
			return order;
	}
	return 0;
}

static int dropped_order(const void *left, const void *right)
{
	const struct dropped_family *a = left, *b = right;
	int order = strcmp(a->schedule, b->schedule);

	return order ? order : (int)a->family - (int)b->family;
}

static int relaid_order(const void *left, const void *right)
{
	const struct relaid_buffer *a = left, *b = right;
	int order = strcmp(a->schedule, b->schedule);

	return order ? order : strcmp(a->buffer, b->buffer);
}

void outcome_sort(struct outcome *outcome)
{
	VEC_SORT(outcome->relaid, relaid_order);
	VEC_SORT(outcome->hard_inputs.dropped, dropped_order);
	VEC_SORT(outcome->findings, finding_order);
}

void outcome_release(struct outcome *outcome)
{
	VEC_RELEASE(outcome->findings);
	VEC_RELEASE(outcome->notes);
	VEC_RELEASE(outcome->relaid);
	VEC_RELEASE(outcome->hard_inputs.dropped);
	VEC_RELEASE(outcome->sharding.kernels);
	VEC_RELEASE(outcome->sharding.spare);
	VEC_RELEASE(outcome->measured.timings);
	VEC_RELEASE(outcome->measured.profile);
	VEC_RELEASE(outcome->measured.searches);
	VEC_RELEASE(outcome->benchmarks.rows);
	arena_release(&outcome->arena);
	*outcome = (struct outcome){ 0 };
}
