#include "compare/run/timing.h"

#include <math.h>

#include "benchmark/stats.h"
#include "compare/graph/wiring.h"
#include "compare/pairs/findings.h"
#include "compare/run/input_plan.h"
#include "launch/stopwatch.h"

#define FLOOR_SECONDS 1e-6
#define EITHER_WAY (KIND_BIT(FINDING_SLOWER) | KIND_BIT(FINDING_FASTER))

struct timed_pair {
	const struct schedule_pair *pair;
	struct times times[SIDES];
	bool measured;
};

struct timing {
	struct comparison *comparison;
	const struct builder *builder;
	VEC(struct timed_pair) pairs;
	struct suite suite;
	struct arena arena;
};

static bool measure_pair(void *context, size_t job, struct device *device, struct error *error)
{
	struct timing *timing = context;
	struct comparison *comparison = timing->comparison;
	struct timed_pair *timed = &timing->pairs.items[job];
	const struct pairing *pairing = &timed->pair->pairing;
	struct input_plan plan = input_plan_make(timed->pair, timing->builder, &timing->arena);
	int first = pairing->sides[BASE] ? BASE : HEAD;
	struct instance instances[SIDES];

	(void)error;
	for (int side = first; side < SIDES; side++)
		instances[side] = (struct instance){ .device = device,
						     .builder = timing->builder,
						     .schedule = pairing->sides[side],
						     .seeds = plan.seeds[side] };
	timed->measured = stopwatch_measure(instances + first, (size_t)(SIDES - first),
					    comparison->settings->replay.timing_budget,
					    &timing->arena, timed->times + first);
	if (timed->measured)
		return true;
	struct outcome *outcome = comparison->outcome;

	comparison->undone += device_failure(device)->kind == FAILURE_UNDONE;
	schedule_finding(outcome, pairing->sides[HEAD],
			 outcome_add(outcome, FINDING_UNCLEAR, pairing->sides[HEAD]->name,
				     "not timed: %s", device_failure(device)->message))
		->hides = EITHER_WAY;
	return true;
}

/* A launch is judged apart from its schedule if it changed, and is not all that there is. */
static bool is_judged(const struct schedule_pair *pair, size_t op)
{
	const struct pairing *pairing = &pair->pairing;

	if (!pairing->sides[BASE] || !pair->kernels[op] || pairing->ops[HEAD][op] == UNPAIRED ||
	    pairing->sides[BASE]->op_count + pairing->sides[HEAD]->op_count == 2)
		return false;
	/* A launch that took over a neighbour's work is slower for good reason. */
	return pairing_is_one_to_one(pairing) &&
	       (pair->kernels[op]->verdict.change == KERNEL_CODE ||
		op_shape(&pairing->sides[HEAD]->ops[op]) !=
			op_shape(&pairing->sides[BASE]->ops[pairing->ops[HEAD][op]]));
}

static struct timed_side side_of(const struct measure *measure, double occupancy)
{
	if (!measure)
		return (struct timed_side){ .seconds = NAN };
	return (struct timed_side){ measure->value, stopwatch_uncertainty(measure), occupancy,
				    measure->count };
}

static void describe(const struct timing_row *row, struct strbuf *out)
{
	double scale = row->base.seconds < 1e-3 ? 1e6 : 1e3;

	if (row->launch)
		strbuf_printf(out, "launch %zu: ", row->launch);
	strbuf_printf(out, "%.4g -> %.4g %s on the GPU (%+.1f%%, within %.1f%% from %zu runs)",
		      row->base.seconds * scale, row->head.seconds * scale,
		      scale == 1e6 ? "us" : "ms",
		      100 * change_of(row->base.seconds, row->head.seconds),
		      100 * hypot(row->base.uncertainty, row->head.uncertainty), row->head.samples);
	if (row->base.occupancy > 0 && row->head.occupancy > 0)
		strbuf_printf(out, "; occupancy %.0f%% -> %.0f%%", 100 * row->base.occupancy,
			      100 * row->head.occupancy);
}

static void judge(struct timing *timing, const struct schedule *head,
		  const struct measure *const measures[SIDES], struct timing_row *row)
{
	struct outcome *outcome = timing->comparison->outcome;
	struct limits limits = { timing->comparison->settings->bench.threshold / 100,
				 FLOOR_SECONDS };
	enum movement movement =
		movement_of(measures[BASE], measures[HEAD], limits, &timing->suite);
	double change = change_of(row->base.seconds, row->head.seconds);
	double reach = fabs(change) + hypot(row->base.uncertainty, row->head.uncertainty);
	struct strbuf message = STRBUF_INIT;

	/* Sampling may have ended before a change of the threshold's size could be ruled out. */
	if (movement == MOVEMENT_NONE &&
	    reach > fmax(2 * limits.threshold, 2 * FLOOR_SECONDS / row->base.seconds))
		movement = MOVEMENT_UNCLEAR;
	row->status = STATUS_SAME;
	if (movement == MOVEMENT_NONE)
		return;
	enum finding_kind kind = movement == MOVEMENT_UNCLEAR ? FINDING_UNCLEAR
				 : movement == MOVEMENT_UP    ? FINDING_SLOWER
							      : FINDING_FASTER;

	describe(row, &message);
	struct finding *finding = schedule_finding(
		outcome, head,
		outcome_add(outcome, kind, row->name ? row->name : head->name, "%s%s", message.data,
			    kind == FINDING_UNCLEAR ? "; too noisy to judge within --timing-budget"
						    : ""));

	finding->has_change = true;
	finding->change = change;
	finding->hides = kind == FINDING_UNCLEAR ? EITHER_WAY : 0;
	row->status = STATUS_FOUND + kind;
	strbuf_release(&message);
}

/* `op` is UNPAIRED for the whole schedule. */
static void report_row(struct timing *timing, const struct timed_pair *timed, size_t op)
{
	struct outcome *outcome = timing->comparison->outcome;
	const struct pairing *pairing = &timed->pair->pairing;
	const struct schedule *head = pairing->sides[HEAD];
	size_t ops[SIDES] = { op == UNPAIRED || !pairing->sides[BASE] ? UNPAIRED
								      : pairing->ops[HEAD][op],
			      op };
	const struct measure *measures[SIDES] = { NULL, NULL };
	double occupancy[SIDES] = { 0, 0 };

	for (int side = pairing->sides[BASE] ? BASE : HEAD; side < SIDES; side++) {
		size_t shown =
			op == UNPAIRED && pairing->sides[side]->op_count == 1 ? 0 : ops[side];

		measures[side] = op == UNPAIRED          ? &timed->times[side].total
				 : ops[side] == UNPAIRED ? NULL
							 : &timed->times[side].ops[ops[side]];
		occupancy[side] = shown == UNPAIRED ? 0 : timed->times[side].occupancy[shown];
	}
	struct timing_row row = { arena_strdup(&outcome->arena, head->name),
				  op + 1,
				  op == UNPAIRED
					  ? NULL
					  : arena_strdup(&outcome->arena, op_label(&head->ops[op])),
				  STATUS_NONE,
				  side_of(measures[BASE], occupancy[BASE]),
				  side_of(measures[HEAD], occupancy[HEAD]) };

	if (measures[BASE] && (op == UNPAIRED || is_judged(timed->pair, op)))
		judge(timing, head, measures, &row);
	if (op != UNPAIRED && timed->pair->kernels[op])
		timed->pair->kernels[op]->seconds += row.head.seconds;
	VEC_PUSH(outcome->measured.timings, row);
}

bool timing_judge(struct launcher *launcher, const struct pairs *pairs)
{
	struct comparison *comparison = launcher->comparison;
	struct timing timing = { .comparison = comparison, .builder = launcher->builder };

	VEC_EACH (pair, pairs->schedules) {
		if (!pair->to_time)
			continue;
		VEC_PUSH(timing.pairs, (struct timed_pair){ .pair = pair });
		timing.suite.size++;
		for (size_t i = 0; i < pair->pairing.sides[HEAD]->op_count; i++)
			timing.suite.size += is_judged(pair, i);
	}
	/* The other shards time about as many, and each is a chance of a false alarm. */
	timing.suite.size *= MAX_OF(comparison->settings->shard.count, 1);
	struct device_jobs jobs = { .count = timing.pairs.count,
				    .context = &timing,
				    .run = measure_pair };
	bool ok = devices_run(&launcher->devices, &jobs, &comparison->error);

	VEC_EACH (timed, timing.pairs) {
		if (!timed->measured)
			continue;
		report_row(&timing, timed, UNPAIRED);
		for (size_t i = 0; i < timed->pair->pairing.sides[HEAD]->op_count; i++)
			report_row(&timing, timed, i);
	}
	VEC_RELEASE(timing.pairs);
	arena_release(&timing.arena);
	return ok;
}
