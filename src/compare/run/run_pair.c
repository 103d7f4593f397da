#include "compare/run/run_pair.h"

#include "base/budget.h"
#include "base/machine.h"
#include "compare/run/hard_inputs.h"
#include "compare/run/hazards.h"
#include "compare/run/obstacle.h"
#include "compare/run/outputs.h"
#include "compare/run/unexecuted.h"

static const char *const side_names[SIDES] = { "base", "head" };

struct failed_op {
	struct failure failure;
	size_t op; /* UNPAIRED if it was not an op that failed */
};

static const char *obstacle_on_cpu(struct run_pair *run, const struct schedule *schedule)
{
	uint64_t room = machine_usable_memory() / 4; /* both sides, and as much again to spare */

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		if (op->kernel && !builder_get(run->builder, op->kernel)->ptx.size)
			return arena_printf(
				&run->arena,
				"kernel '%s' is a cubin, and the CPU device runs only PTX",
				op->kernel->name);
	}
	for (size_t i = 0; i < schedule->buffer_count; i++) {
		if (schedule->buffers[i].size > room)
			return "buffers would take more than a quarter of this machine's memory";
		room -= schedule->buffers[i].size;
	}
	return NULL;
}

/* An assembler's options can change results, as --fmad does, and running the PTX would not show it.
 */
static const char *unseen_on_cpu(struct run_pair *run)
{
	for (size_t i = 0; i < run->pair->pairing.sides[HEAD]->op_count; i++) {
		const struct kernel_pair *pair = run->pair->kernels ? run->pair->kernels[i] : NULL;

		if (pair && pair->sides[BASE] && pair->verdict.change == KERNEL_CODE &&
		    (kernel_has_own_cubin(pair->sides[BASE]) ||
		     kernel_has_own_cubin(pair->sides[HEAD])) &&
		    span_equal(pair->sides[BASE]->source, pair->sides[HEAD]->source))
			return arena_printf(&run->arena,
					    "kernel '%s' has other machine code for the same PTX, "
					    "and the CPU device runs only PTX",
					    pair->sides[HEAD]->name);
	}
	return NULL;
}

static void conclude(struct run_pair *run, enum run_pair_end end, const char *message)
{
	run->end = end;
	run->message = message;
}

static bool can_launch(struct run_pair *run)
{
	if (budget_is_spent()) {
		conclude(run, RUN_PAIR_UNDONE, "--time-budget ran out");
		return false;
	}
	for (int side = HEAD; side >= BASE; side--) {
		const struct schedule *schedule = run->pair->pairing.sides[side];
		const char *why =
			schedule ? obstacle_find(run->builder, schedule, &run->arena) : NULL;

		if (schedule && !why && !device_facts(run->device)->is_gpu)
			why = obstacle_on_cpu(run, schedule);
		if (why) {
			conclude(run, RUN_PAIR_UNCLEAR,
				 arena_printf(&run->arena, "%s's %s", side_names[side], why));
			return false;
		}
	}
	return true;
}

static bool run_side(struct run_pair *run, enum side side, bool outliers,
		     struct failed_op *failed_op, struct error *error)
{
	struct instance *instance = &run->sides[side];

	*instance = (struct instance){ .device = run->device,
				       .builder = run->builder,
				       .schedule = run->pair->pairing.sides[side],
				       .seeds = run->plan.seeds[side],
				       .tolerated = UINT32_MAX,
				       .outliers = outliers };
	if (side == HEAD && !device_facts(run->device)->is_gpu)
		instance->coverage = unexecuted_watch(run->pair, run->builder, &run->arena);
	failed_op->failure.kind = FAILURE_NONE;
	bool ran = !instance->schedule || instance_run(instance);

	hazards_keep(run, side);
	if (ran)
		return true;
	*failed_op = (struct failed_op){
		*device_failure(run->device),
		instance->failed ? (size_t)(instance->failed - instance->schedule->ops) : UNPAIRED
	};
	instance_release(&run->sides[BASE]);
	instance_release(&run->sides[HEAD]);
	return device_restart(run->device, error);
}

static bool run_both(struct run_pair *run, struct failed_op failed_ops[SIDES], struct error *error)
{
	/* An index that misses must fault, not read whatever lies there; only the CPU device sees
	 * to that. If base then faults, its integers were indexes. */
	bool outliers = run->plan.seeds_integers && !device_facts(run->device)->is_gpu;

	if (!run_side(run, BASE, outliers, &failed_ops[BASE], error))
		return false;
	if (outliers && failed_ops[BASE].failure.kind >= FAILURE_FAULT) {
		outliers = false;
		if (!run_side(run, BASE, outliers, &failed_ops[BASE], error))
			return false;
	}
	return run_side(run, HEAD, outliers, &failed_ops[HEAD], error);
}

static const char *describe_failed_op(struct run_pair *run, enum side side,
				      const struct failed_op *failed_op)
{
	const struct device_facts *facts = device_facts(run->device);

	if (failed_op->op == UNPAIRED)
		return arena_printf(&run->arena, "buffers: %s", failed_op->failure.message);
	const struct op *op = &run->pair->pairing.sides[side]->ops[failed_op->op];
	const char *built_for = "";

	if (failed_op->failure.kind == FAILURE_LIMIT && facts->is_gpu && op->kernel &&
	    op->kernel->arch)
		built_for = arena_printf(&run->arena, ", built for %s, on this sm_%u card",
					 op->kernel->arch, facts->arch);
	return arena_printf(&run->arena, "launch %zu (%s)%s: %s", failed_op->op + 1, op_label(op),
			    built_for, failed_op->failure.message);
}

/* What base suffers later on does not excuse a launch that it got through. */
static bool base_got_past(const struct run_pair *run, const struct failed_op failed_ops[SIDES])
{
	if (failed_ops[HEAD].failure.kind < FAILURE_FAULT || failed_ops[HEAD].op == UNPAIRED ||
	    failed_ops[BASE].op == UNPAIRED)
		return false;
	return run->pair->pairing.ops[HEAD][failed_ops[HEAD].op] < failed_ops[BASE].op;
}

static enum reason reason_for(enum failure_kind kind)
{
	static const enum reason reasons[] = { [FAILURE_FAULT] = REASON_FAULT,
					       [FAILURE_TIMEOUT] = REASON_TIMEOUT,
					       [FAILURE_MEMORY] = REASON_MEMORY,
					       [FAILURE_CRASH] = REASON_CRASH };

	return reasons[kind];
}

/* Integers that kreplay made up may be to blame for base's fault, and to drop an assertion or a
 * trap mends nothing. */
static bool is_fault_fixed(const struct run_pair *run, const struct failed_op failed_ops[SIDES])
{
	const struct failed_op *base = &failed_ops[BASE];

	if (base->failure.kind != FAILURE_FAULT || base->op == UNPAIRED ||
	    failed_ops[HEAD].failure.kind || run->hazards.sides[HEAD].count ||
	    device_facts(run->device)->is_gpu || run->plan.seeds_integers || base->failure.aborted)
		return false;
	size_t partner = run->pair->pairing.ops[BASE][base->op];

	return !run->pair->rivals && (run->pair->diff.message ||
				      (partner != UNPAIRED && run->pair->kernels[partner] &&
				       run->pair->kernels[partner]->verdict.change == KERNEL_CODE));
}

static void conclude_failed(struct run_pair *run, const struct failed_op failed_ops[SIDES])
{
	enum failure_kind base = failed_ops[BASE].failure.kind,
			  head = failed_ops[HEAD].failure.kind;

	if (base && base != FAILURE_UNDONE && base_got_past(run, failed_ops))
		base = FAILURE_NONE;
	enum side side = head && (head == FAILURE_LIMIT || base != FAILURE_LIMIT) ? HEAD : BASE;
	const char *what = describe_failed_op(run, side, &failed_ops[side]);
	struct arena *arena = &run->arena;

	if (base == FAILURE_UNDONE || head == FAILURE_UNDONE) {
		conclude(run, RUN_PAIR_UNDONE, "--time-budget ran out");
	} else if (failed_ops[side].failure.kind == FAILURE_LIMIT) {
		conclude(run, RUN_PAIR_UNCLEAR,
			 arena_printf(arena, "this device cannot run %s's %s", side_names[side],
				      what));
	} else if (is_fault_fixed(run, failed_ops)) {
		conclude(run, RUN_PAIR_RAN, NULL);
		run->fixed_fault = what;
	} else if (base) {
		conclude(run, RUN_PAIR_UNCLEAR,
			 arena_printf(arena, "%s at %s",
				      head ? "both sides fail; head" : "head runs, but base fails",
				      what));
	} else {
		conclude(run, RUN_PAIR_BROKEN, what);
		run->reason = reason_for(head);
		run->op = failed_ops[HEAD].op;
		run->source_line = failed_ops[HEAD].failure.source_line;
	}
}

/* Returns whether some grid was only sampled. */
static bool keep_costs(struct run_pair *run)
{
	bool sampled = false;

	for (int side = 0; side < SIDES; side++) {
		const struct instance *instance = &run->sides[side];
		size_t count = instance->schedule ? instance->schedule->op_count : 0;

		run->costs[side] = ARENA_COPY(&run->arena, instance->costs, count);
		for (size_t i = 0; i < count; i++)
			sampled |= instance->costs[i].sampled;
	}
	return sampled;
}

static void compare_outputs(struct run_pair *run)
{
	outputs_compare(run);
	if ((run->end == RUN_PAIR_DIFFERS && hazards_fixed_by(run, run->op)) ||
	    (run->end == RUN_PAIR_UNCLEAR && hazards_fixed_by(run, UNPAIRED)))
		conclude(run, RUN_PAIR_RAN, NULL);
}

static void conclude_completed(struct run_pair *run)
{
	bool sampled = keep_costs(run);

	run->completed = true;
	if (!run->pair->pairing.sides[BASE])
		conclude(run, RUN_PAIR_RAN, NULL);
	else if (sampled)
		conclude(
			run, RUN_PAIR_UNCLEAR,
			"a grid is too large for the CPU device within --launch-timeout, so only a sample of its blocks ran");
	else if (run->plan.inconclusive)
		conclude(run, RUN_PAIR_UNCLEAR, run->plan.inconclusive);
	else
		compare_outputs(run);
	const char *unseen = device_facts(run->device)->is_gpu ? NULL : unseen_on_cpu(run);

	if (unseen && run->end == RUN_PAIR_SAME)
		conclude(run, RUN_PAIR_UNCLEAR, unseen);
}

/* UNPAIRED for all of them. */
static size_t ops_done(const struct failed_op *failed_op)
{
	return !failed_op->failure.kind ? UNPAIRED : failed_op->op == UNPAIRED ? 0 : failed_op->op;
}

static bool run_once(struct run_pair *run, struct error *error)
{
	struct failed_op failed_ops[SIDES];

	run->op = UNPAIRED;
	if (!can_launch(run))
		return true;
	run->plan = input_plan_make(run->pair, run->builder, &run->arena);
	run->launched = true;
	bool ok = run_both(run, failed_ops, error);

	ok = ok &&
	     hazards_judge(run,
			   (size_t[]){ ops_done(&failed_ops[BASE]), ops_done(&failed_ops[HEAD]) },
			   error);
	bool is_open = ok && !run->hazards.is_new;

	if (is_open && (failed_ops[BASE].failure.kind || failed_ops[HEAD].failure.kind))
		conclude_failed(run, failed_ops);
	else if (is_open)
		conclude_completed(run);
	if (ok && run->end == RUN_PAIR_SAME && run->pair->changed && !run->pair->rivals &&
	    !hazards_fixed_by(run, UNPAIRED)) {
		ok = hard_inputs_try(run, error);
		run->reason = reason_for(run->hard.failure);
	}
	for (int side = 0; side < SIDES; side++)
		instance_release(&run->sides[side]);
	return ok && device_restart(run->device, error);
}

bool run_pair_launch(struct run_pair *run, struct error *error)
{
	struct run_pair fresh = *run;
	unsigned kills = device_kill_count(run->device);
	bool ok = run_once(run, error);

	if (!ok || device_kill_count(run->device) == kills)
		return ok;
	run_pair_release(run);
	*run = fresh;
	return run_once(run, error);
}

void run_pair_release(struct run_pair *run)
{
	arena_release(&run->arena);
}
