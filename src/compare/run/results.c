#include "compare/run/results.h"

#include "base/text.h"
#include "compare/code/line_edits.h"
#include "compare/pairs/findings.h"
#include "compare/pairs/rules.h"
#include "compare/run/fault_line.h"
#include "compare/run/hazards.h"
#include "compare/run/uploads.h"

static bool is_wrong(const struct run_pair *run)
{
	return run->end >= RUN_PAIR_EDGE && run->end <= RUN_PAIR_BROKEN;
}

static void report_wrong(struct outcome *outcome, const struct run_pair *run, const char *message)
{
	const struct schedule *head = run->pair->pairing.sides[HEAD];
	const struct kernel_pair *kernel = run->op == UNPAIRED ? NULL : run->pair->kernels[run->op];
	enum finding_kind kind = run->end == RUN_PAIR_BROKEN ? FINDING_BROKEN
				 : run->end == RUN_PAIR_EDGE ? FINDING_EDGE
							     : FINDING_OUTPUT;
	const struct schedule *base = run->pair->pairing.sides[BASE]; /* NULL if the test is new */
	bool is_edited = kind != FINDING_BROKEN && base && base->body && head->body &&
			 !text_equal(base->body, head->body);
	struct finding *finding =
		schedule_finding(outcome, head,
				 outcome_add(outcome, kind, head->name, "%s%s", message,
					     is_edited ? "; the test's own code changed too" : ""));

	finding->reason = run->reason;
	finding->inputs = run->hard.family;
	if (!kernel)
		return;
	finding->base =
		kernel->sides[BASE] ? arena_strdup(&outcome->arena, kernel->sides[BASE]->id) : NULL;
	finding->head = arena_strdup(&outcome->arena, kernel->sides[HEAD]->id);
	struct origin at_fault = fault_line_origin(kernel->sides[HEAD], &run->place);

	if (at_fault.file)
		finding_locate(outcome, finding, at_fault);
	else if (kernel->sides[HEAD]->lines.size && kernel->sides[HEAD]->origin.file &&
		 kernel->verdict.change == KERNEL_CODE)
		finding_locate(outcome, finding, line_edits_origin(kernel->sides, &outcome->arena));
	else if (!finding->origin.file)
		finding_locate(outcome, finding, kernel->sides[HEAD]->origin);
}

static void add_cost(struct cost *total, enum side side, const struct launch_cost *cost)
{
	for (int i = 0; i < CPU_COUNT_KINDS; i++)
		(side == BASE ? total->base : total->head)[i] += cost->counts[i];
	total->sampled |= cost->sampled;
}

/* A kernel is counted over its launches in the first schedule that runs it. */
static void keep_costs(struct arena *arena, struct schedule_pair *pair, const struct run_pair *run)
{
	const struct schedule *base = pair->pairing.sides[BASE], *head = pair->pairing.sides[HEAD];

	for (size_t i = 0; i < head->op_count; i++)
		if (pair->kernels[i])
			pair->kernels[i]->instructions +=
				run->costs[HEAD][i].counts[CPU_COUNT_INSTRUCTIONS];
	if (!base)
		return;
	pair->cost = ARENA_NEW(arena, struct cost, 1);
	for (int side = 0; side < SIDES; side++)
		for (size_t i = 0; i < pair->pairing.sides[side]->op_count; i++)
			add_cost(pair->cost, side, &run->costs[side][i]);
	for (size_t i = 0; i < head->op_count; i++) {
		struct kernel_pair *kernel = pair->kernels[i];
		size_t partner = pair->pairing.ops[HEAD][i];

		if (!kernel || partner == UNPAIRED || kernel->verdict.change != KERNEL_CODE)
			continue;
		if (!kernel->cost) {
			kernel->cost = ARENA_NEW(arena, struct cost, 1);
			kernel->counted_in = head;
		}
		if (kernel->counted_in == head) {
			add_cost(kernel->cost, BASE, &run->costs[BASE][partner]);
			add_cost(kernel->cost, HEAD, &run->costs[HEAD][i]);
		}
	}
}

static void count_result(struct outcome *outcome, const struct run_pair *run)
{
	const struct closeness *closeness = &run->closeness;

	if (is_wrong(run)) {
		outcome->results.different++;
	} else if (run->end != RUN_PAIR_SAME || run->pair->pairing.cases.may_hide) {
		return;
	} else if (closeness->inexact) {
		outcome->results.close++;
		outcome_add_error(outcome,
				  (struct largest_error){ closeness->error, closeness->base,
							  run->pair->pairing.sides[HEAD]->name,
							  closeness->buffer });
	} else {
		outcome->results.identical++;
	}
	outcome->results.unjudged--;
}

static const struct seed *copy_seeds(const struct seed *seeds, size_t count, struct arena *arena)
{
	struct seed *copies = ARENA_COPY(arena, seeds, count);

	for (size_t i = 0; i < count; i++) {
		if (!seeds[i].variation)
			continue;
		struct variation *copy = ARENA_COPY(arena, seeds[i].variation, 1);

		if (copy->constant_count)
			copy->constants = ARENA_COPY(arena, copy->constants, copy->constant_count);
		copies[i].variation = copy;
	}
	return copies;
}

static void keep_hard_findings(struct comparison *comparison, struct schedule_pair *pair,
			       const struct run_pair *run)
{
	struct outcome *outcome = comparison->outcome;
	const char *name = arena_strdup(&outcome->arena, pair->pairing.sides[HEAD]->name);

	outcome->hard_inputs.tried += run->hard.tried;
	for (enum family family = 0; family < FAMILY_COUNT; family++)
		if (run->hard.dropped[family])
			VEC_PUSH(outcome->hard_inputs.dropped,
				 ((struct dropped_family){ name, family,
							   run->hard.dropped[family] }));
	for (int side = 0; run->end == RUN_PAIR_EDGE && side < SIDES; side++)
		pair->witness[side] =
			copy_seeds(run->hard.witness[side], pair->pairing.sides[side]->buffer_count,
				   &comparison->arena);
}

static void keep_relaid(struct outcome *outcome, const struct run_pair *run)
{
	const struct schedule *head = run->pair->pairing.sides[HEAD];
	struct arena *arena = &outcome->arena;

	for (size_t i = 0; run->end == RUN_PAIR_SAME && i < head->buffer_count; i++) {
		bool is_upload = run->pair->own_uploads && run->pair->own_uploads[i],
		     listed = is_upload;

		for (size_t k = 0; k < run->scratch_count; k++)
			listed |= run->scratch[k].sides[HEAD] == i;
		if (listed)
			VEC_PUSH(outcome->relaid,
				 ((struct relaid_buffer){
					 arena_strdup(arena, head->name),
					 arena_strdup(arena, buffer_label(&head->buffers[i])),
					 is_upload }));
	}
}

bool results_judge(struct comparison *comparison, const struct builder *builder,
		   struct schedule_pair *pair, struct device *device, struct error *error)
{
	const struct schedule *head = pair->pairing.sides[HEAD];
	struct compare_settings settings = rules_apply(comparison->settings, head, NULL);
	struct run_pair run = {
		.pair = pair, .settings = &settings, .builder = builder, .device = device
	};
	struct outcome *outcome = comparison->outcome;
	bool gpu = device_facts(device)->is_gpu,
	     ok = run_pair_launch(&run, error) &&
		  uploads_retry(&run, pair, &comparison->arena, error);
	const char *message = run.message;

	if (ok && !gpu && run.reason && run.op != UNPAIRED)
		ok = fault_line_add(&run, &message, error);
	if (run.completed && !gpu)
		keep_costs(&outcome->arena, pair, &run);
	if (is_wrong(&run))
		report_wrong(outcome, &run, message);
	if (run.end == RUN_PAIR_UNCLEAR || run.end == RUN_PAIR_UNDONE)
		results_report_unjudged(outcome, head, message);
	if (pair->changed)
		count_result(outcome, &run);
	hazards_note(comparison, &run);
	keep_hard_findings(comparison, pair, &run);
	keep_relaid(outcome, &run);
	outcome->schedules.launched += run.launched;
	outcome->schedules.judged += run.end >= RUN_PAIR_SAME && run.end <= RUN_PAIR_BROKEN;
	outcome->schedules.fixed += run.launched && run.end == RUN_PAIR_RAN && pair->changed;
	comparison->undone += run.end == RUN_PAIR_UNDONE;
	pair->outliers = run.sides[HEAD].outliers;
	pair->to_time = gpu && run.completed && (pair->changed || comparison->profiling);
	run_pair_release(&run);
	return ok;
}
