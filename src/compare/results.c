/* results.c - launches both sides of a schedule from the same inputs, and says what that showed. */
#include "base/machine.h"
#include "base/text.h"
#include "compare/outputs.h"
#include "compare/rules.h"

struct attempt {
	struct comparison *comparison;
	struct schedule_pair *pair;
	struct trial_run run;
	struct failure failures[SIDES];
	size_t failed_op[SIDES]; /* UNPAIRED if it was not an op that failed */
};

static const char *const side_names[SIDES] = { "base", "head" };

static void PRINTF_LIKE(2) report_unclear(struct attempt *attempt, const char *format, ...)
{
	struct outcome *outcome = attempt->comparison->outcome;
	const struct schedule *head = attempt->pair->pairing.sides[HEAD];
	struct strbuf why = STRBUF_INIT;
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&why, format, args);
	va_end(args);
	schedule_finding(outcome, head,
			 outcome_add(outcome, FINDING_UNCLEAR, head->name, "results not judged: %s",
				     why.data))
		->hides = KIND_BIT(FINDING_OUTPUT);
	strbuf_release(&why);
}

/* `op` is the launch of head that the finding is about, or UNPAIRED. */
static struct finding *report_wrong(struct attempt *attempt, enum finding_kind kind, size_t op,
				    const char *message)
{
	struct outcome *outcome = attempt->comparison->outcome;
	const struct schedule *head = attempt->pair->pairing.sides[HEAD];
	const struct kernel_pair *kernel = op == UNPAIRED ? NULL : attempt->pair->kernels[op];
	struct finding *finding = schedule_finding(
		outcome, head, outcome_add(outcome, kind, head->name, "%s", message));

	outcome->schedules.judged++;
	if (!kernel)
		return finding;
	finding->base =
		kernel->sides[BASE] ? arena_strdup(&outcome->arena, kernel->sides[BASE]->id) : NULL;
	finding->head = arena_strdup(&outcome->arena, kernel->sides[HEAD]->id);
	if (!finding->origin.file)
		finding_locate(outcome, finding, kernel->sides[HEAD]->origin);
	return finding;
}

/* Why a side cannot be launched at all; NULL if it can. */
static const char *obstacle(struct attempt *attempt, const struct schedule *schedule)
{
	const struct comparison *comparison = attempt->comparison;
	bool gpu = device_is_gpu(comparison->device);
	struct arena *arena = &attempt->run.arena;
	uint64_t room = machine_usable_memory() / 4; /* both sides, and as much again to spare */

	if (schedule->gap_count)
		return arena_printf(arena, "schedule has what cannot be replayed: %s", schedule->gaps->what);
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct kernel *kernel = schedule->ops[i].kernel;
		const char *trouble =
			kernel ? machine_code_trouble(comparison->builder, kernel, arena) : NULL;

		if (kernel && !trouble && !gpu &&
		    !builder_get(comparison->builder, kernel)->ptx.size)
			trouble = "is a cubin, and the CPU device runs only PTX";
		if (trouble)
			return arena_printf(arena, "kernel '%s' %s", kernel->name, trouble);
	}
	for (size_t i = 0; !gpu && i < schedule->buffer_count; i++) {
		if (schedule->buffers[i].size > room)
			return "buffers would take more than a quarter of this machine's memory";
		room -= schedule->buffers[i].size;
	}
	return NULL;
}

static bool can_launch(struct attempt *attempt)
{
	for (int side = HEAD; side >= BASE; side--) {
		const struct schedule *schedule = attempt->pair->pairing.sides[side];
		const char *why = schedule ? obstacle(attempt, schedule) : NULL;

		if (why) {
			report_unclear(attempt, "%s's %s", side_names[side], why);
			return false;
		}
	}
	return true;
}

/* Returns false only if the device did not come back from a failure. */
static bool run_side(struct attempt *attempt, enum side side, bool outliers)
{
	struct comparison *comparison = attempt->comparison;
	struct instance *instance = &attempt->run.sides[side];

	*instance = (struct instance){ .device = comparison->device,
				       .builder = comparison->builder,
				       .schedule = attempt->pair->pairing.sides[side],
				       .seeds = attempt->run.plan.seeds[side],
				       .outliers = outliers };
	attempt->failures[side].kind = FAILURE_NONE;
	if (!instance->schedule || instance_run(instance))
		return true;
	attempt->failures[side] = *device_failure(comparison->device);
	attempt->failed_op[side] =
		instance->failed ? (size_t)(instance->failed - instance->schedule->ops) : UNPAIRED;
	instance_release(&attempt->run.sides[BASE]);
	instance_release(&attempt->run.sides[HEAD]);
	return device_restart(comparison->device, &comparison->error);
}

static bool run_both(struct attempt *attempt)
{
	/* An index that misses must fault, not read whatever lies there; only the CPU device sees
	 * to that. If base then faults, its integers were indexes. */
	bool outliers =
		attempt->run.plan.seeds_integers && !device_is_gpu(attempt->comparison->device);

	if (!run_side(attempt, BASE, outliers))
		return false;
	if (outliers && attempt->failures[BASE].kind > FAILURE_LIMIT) {
		outliers = false;
		if (!run_side(attempt, BASE, outliers))
			return false;
	}
	return run_side(attempt, HEAD, outliers);
}

static const char *describe_failure(struct attempt *attempt, enum side side)
{
	const struct failure *failure = &attempt->failures[side];
	size_t op = attempt->failed_op[side];
	struct arena *arena = &attempt->run.arena;

	if (op == UNPAIRED)
		return arena_printf(arena, "setting up its buffers: %s", failure->message);
	return arena_printf(arena, "launch %zu (%s): %s", op + 1,
			    op_label(&attempt->pair->pairing.sides[side]->ops[op]),
			    failure->message);
}

static void report_failure(struct attempt *attempt)
{
	static const char *const reasons[] = {
		[FAILURE_FAULT] = "fault", [FAILURE_TIMEOUT] = "timeout", [FAILURE_CRASH] = "crash"
	};
	enum failure_kind base = attempt->failures[BASE].kind, head = attempt->failures[HEAD].kind;
	enum side side = head && (head == FAILURE_LIMIT || base != FAILURE_LIMIT) ? HEAD : BASE;
	const char *what = describe_failure(attempt, side);

	if (attempt->failures[side].kind == FAILURE_LIMIT)
		report_unclear(attempt, "this device cannot run %s's %s", side_names[side], what);
	else if (base && head)
		report_unclear(attempt, "both sides fail; head at %s", what);
	else if (base)
		report_unclear(attempt, "head runs, but base fails at %s", what);
	else
		report_wrong(attempt, FINDING_BROKEN, attempt->failed_op[HEAD], what)->reason =
			reasons[head];
}

static void add_cost(struct cost *total, enum side side, const struct launch_cost *cost)
{
	for (int i = 0; i < CPU_COUNT_KINDS; i++)
		(side == BASE ? total->base : total->head)[i] += cost->counts[i];
	total->sampled |= cost->sampled;
}

/* A kernel is counted over its launches in the first schedule that runs it. */
static void keep_costs(struct attempt *attempt)
{
	struct arena *arena = &attempt->comparison->outcome->arena;
	struct schedule_pair *pair = attempt->pair;
	const struct instance *sides = attempt->run.sides;

	pair->cost = ARENA_NEW(arena, struct cost, 1);
	for (int side = 0; side < SIDES; side++)
		for (size_t i = 0; i < sides[side].schedule->op_count; i++)
			add_cost(pair->cost, side, &sides[side].costs[i]);
	for (size_t i = 0; i < sides[HEAD].schedule->op_count; i++) {
		struct kernel_pair *kernel = pair->kernels[i];
		size_t partner = pair->pairing.ops[HEAD][i];

		if (!kernel || partner == UNPAIRED || kernel->verdict.change != KERNEL_CODE)
			continue;
		if (!kernel->cost) {
			kernel->cost = ARENA_NEW(arena, struct cost, 1);
			kernel->counted_in = sides[HEAD].schedule;
		}
		if (kernel->counted_in == sides[HEAD].schedule) {
			add_cost(kernel->cost, BASE, &sides[BASE].costs[partner]);
			add_cost(kernel->cost, HEAD, &sides[HEAD].costs[i]);
		}
	}
}

static void report_outputs(struct attempt *attempt)
{
	struct output_report report = outputs_compare(&attempt->run);

	switch (report.verdict) {
	case OUTPUTS_SAME:
		attempt->comparison->outcome->schedules.judged++;
		break;
	case OUTPUTS_DIFFER:
		report_wrong(attempt, FINDING_OUTPUT, report.op, report.message);
		break;
	case OUTPUTS_PROVE_NOTHING:
		report_unclear(attempt, "%s", report.message);
		break;
	case OUTPUTS_UNREADABLE:
		report_unclear(attempt, "they could not be read back: %s",
			       device_failure(attempt->comparison->device)->message);
		break;
	}
}

static void report_run(struct attempt *attempt)
{
	if (attempt->failures[BASE].kind || attempt->failures[HEAD].kind) {
		report_failure(attempt);
		return;
	}
	if (!attempt->pair->pairing.sides[BASE])
		return;
	if (!device_is_gpu(attempt->comparison->device))
		keep_costs(attempt);
	if (attempt->pair->cost && attempt->pair->cost->sampled)
		report_unclear(
			attempt,
			"a grid is too large for the CPU device within --launch-timeout, so only a sample of its blocks ran");
	else if (attempt->run.plan.doubt)
		report_unclear(attempt, "%s", attempt->run.plan.doubt);
	else
		report_outputs(attempt);
}

bool results_judge(struct comparison *comparison, struct schedule_pair *pair)
{
	struct compare_settings settings =
		rules_apply(comparison->settings, pair->pairing.sides[HEAD], NULL);
	struct attempt attempt = { .comparison = comparison,
				   .pair = pair,
				   .run = { .pair = pair, .settings = &settings } };
	bool ok = true;

	if (can_launch(&attempt)) {
		attempt.run.plan =
			plan_make(&pair->pairing, comparison->builder, &attempt.run.arena);
		comparison->outcome->schedules.launched++;
		ok = run_both(&attempt);
		if (ok)
			report_run(&attempt);
	}
	for (int side = 0; side < SIDES; side++)
		instance_release(&attempt.run.sides[side]);
	arena_release(&attempt.run.arena);
	return ok && device_restart(comparison->device, &comparison->error);
}
