#include "compare/run/run_pair.h"

#include "base/budget.h"
#include "base/machine.h"
#include "compare/run/outputs.h"

static const char *const side_names[SIDES] = { "base", "head" };

struct stumble {
	struct failure failure;
	size_t op; /* UNPAIRED if it was not an op that failed */
};

const char *attempt_obstacle(const struct builder *builder, const struct schedule *schedule,
			     struct arena *arena)
{
	if (schedule->gap_count)
		return arena_printf(arena, "schedule has what cannot be replayed: %s",
				    schedule->gaps->what);
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct kernel *kernel = schedule->ops[i].kernel;
		const char *trouble = kernel ? machine_code_trouble(builder, kernel, arena) : NULL;
		struct span ptx = kernel ? builder_get(builder, kernel)->ptx : span_of("");

		/* A map holds its tensor's address among opaque bytes. */
		if (!trouble && (span_contains(ptx, ".async.bulk.tensor") ||
				 span_contains(ptx, ".prefetch.tensor")))
			trouble = "uses tensor maps, which cannot be replayed";
		if (trouble)
			return arena_printf(arena, "kernel '%s' %s", kernel->name, trouble);
	}
	return NULL;
}

static const char *obstacle_on_cpu(struct attempt *attempt, const struct schedule *schedule)
{
	uint64_t room = machine_usable_memory() / 4; /* both sides, and as much again to spare */

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		if (op->kernel && !builder_get(attempt->builder, op->kernel)->ptx.size)
			return arena_printf(
				&attempt->arena,
				"kernel '%s' is a cubin, and the CPU device runs only PTX",
				op->kernel->name);
		if ((uint64_t)op->cluster[0] * op->cluster[1] * op->cluster[2] > 1)
			return arena_printf(
				&attempt->arena,
				"launch of '%s' is in clusters, which the CPU device lacks",
				op_label(op));
	}
	for (size_t i = 0; i < schedule->buffer_count; i++) {
		if (schedule->buffers[i].size > room)
			return "buffers would take more than a quarter of this machine's memory";
		room -= schedule->buffers[i].size;
	}
	return NULL;
}

static void conclude(struct attempt *attempt, enum attempt_end end, const char *message)
{
	attempt->end = end;
	attempt->message = message;
}

static bool can_launch(struct attempt *attempt)
{
	if (budget_is_spent()) {
		conclude(attempt, ATTEMPT_UNDONE, "--time-budget ran out");
		return false;
	}
	for (int side = HEAD; side >= BASE; side--) {
		const struct schedule *schedule = attempt->pair->pairing.sides[side];
		const char *why =
			schedule ? attempt_obstacle(attempt->builder, schedule, &attempt->arena)
				 : NULL;

		if (schedule && !why && !device_facts(attempt->device)->is_gpu)
			why = obstacle_on_cpu(attempt, schedule);
		if (why) {
			conclude(attempt, ATTEMPT_UNCLEAR,
				 arena_printf(&attempt->arena, "%s's %s", side_names[side], why));
			return false;
		}
	}
	return true;
}

static bool run_side(struct attempt *attempt, enum side side, bool outliers,
		     struct stumble *stumble, struct error *error)
{
	struct instance *instance = &attempt->sides[side];

	*instance = (struct instance){ .device = attempt->device,
				       .builder = attempt->builder,
				       .schedule = attempt->pair->pairing.sides[side],
				       .seeds = attempt->plan.seeds[side],
				       .outliers = outliers };
	stumble->failure.kind = FAILURE_NONE;
	if (!instance->schedule || instance_run(instance))
		return true;
	*stumble = (struct stumble){ *device_failure(attempt->device),
				     instance->failed
					     ? (size_t)(instance->failed - instance->schedule->ops)
					     : UNPAIRED };
	instance_release(&attempt->sides[BASE]);
	instance_release(&attempt->sides[HEAD]);
	return device_restart(attempt->device, error);
}

static bool run_both(struct attempt *attempt, struct stumble stumbles[SIDES], struct error *error)
{
	/* An index that misses must fault, not read whatever lies there; only the CPU device sees
	 * to that. If base then faults, its integers were indexes. */
	bool outliers = attempt->plan.seeds_integers && !device_facts(attempt->device)->is_gpu;

	if (!run_side(attempt, BASE, outliers, &stumbles[BASE], error))
		return false;
	if (outliers && stumbles[BASE].failure.kind >= FAILURE_FAULT) {
		outliers = false;
		if (!run_side(attempt, BASE, outliers, &stumbles[BASE], error))
			return false;
	}
	return run_side(attempt, HEAD, outliers, &stumbles[HEAD], error);
}

static const char *describe_stumble(struct attempt *attempt, enum side side,
				    const struct stumble *stumble)
{
	const struct device_facts *facts = device_facts(attempt->device);

	if (stumble->op == UNPAIRED)
		return arena_printf(&attempt->arena, "buffers: %s", stumble->failure.message);
	const struct op *op = &attempt->pair->pairing.sides[side]->ops[stumble->op];
	const char *built_for = "";

	if (stumble->failure.kind == FAILURE_LIMIT && facts->is_gpu && op->kernel &&
	    op->kernel->arch)
		built_for = arena_printf(&attempt->arena, ", built for %s, on this sm_%u card",
					 op->kernel->arch, facts->arch);
	return arena_printf(&attempt->arena, "launch %zu (%s)%s: %s", stumble->op + 1, op_label(op),
			    built_for, stumble->failure.message);
}

/* What base suffers later on does not excuse a launch that it got through. */
static bool base_got_past(const struct attempt *attempt, const struct stumble stumbles[SIDES])
{
	if (stumbles[HEAD].failure.kind < FAILURE_FAULT || stumbles[HEAD].op == UNPAIRED ||
	    stumbles[BASE].op == UNPAIRED)
		return false;
	return attempt->pair->pairing.ops[HEAD][stumbles[HEAD].op] < stumbles[BASE].op;
}

static void conclude_failed(struct attempt *attempt, const struct stumble stumbles[SIDES])
{
	static const char *const reasons[] = { [FAILURE_FAULT] = "fault",
					       [FAILURE_TIMEOUT] = "timeout",
					       [FAILURE_MEMORY] = "memory",
					       [FAILURE_CRASH] = "crash" };
	enum failure_kind base = stumbles[BASE].failure.kind, head = stumbles[HEAD].failure.kind;

	if (base && base != FAILURE_UNDONE && base_got_past(attempt, stumbles))
		base = FAILURE_NONE;
	enum side side = head && (head == FAILURE_LIMIT || base != FAILURE_LIMIT) ? HEAD : BASE;
	const char *what = describe_stumble(attempt, side, &stumbles[side]);
	struct arena *arena = &attempt->arena;

	if (base == FAILURE_UNDONE || head == FAILURE_UNDONE) {
		conclude(attempt, ATTEMPT_UNDONE, "--time-budget ran out");
	} else if (stumbles[side].failure.kind == FAILURE_LIMIT) {
		conclude(attempt, ATTEMPT_UNCLEAR,
			 arena_printf(arena, "this device cannot run %s's %s", side_names[side],
				      what));
	} else if (base) {
		conclude(attempt, ATTEMPT_UNCLEAR,
			 arena_printf(arena, "%s at %s",
				      head ? "both sides fail; head" : "head runs, but base fails",
				      what));
	} else {
		conclude(attempt, ATTEMPT_BROKEN, what);
		attempt->reason = reasons[head];
		attempt->op = stumbles[HEAD].op;
		attempt->source_line = stumbles[HEAD].failure.source_line;
	}
}

/* Returns whether some grid was only sampled. */
static bool keep_costs(struct attempt *attempt)
{
	bool sampled = false;

	for (int side = 0; side < SIDES; side++) {
		const struct instance *instance = &attempt->sides[side];
		size_t count = instance->schedule ? instance->schedule->op_count : 0;

		attempt->costs[side] = ARENA_COPY(&attempt->arena, instance->costs, count);
		for (size_t i = 0; i < count; i++)
			sampled |= instance->costs[i].sampled;
	}
	return sampled;
}

static void conclude_completed(struct attempt *attempt)
{
	bool sampled = keep_costs(attempt);

	attempt->completed = true;
	if (!attempt->pair->pairing.sides[BASE])
		conclude(attempt, ATTEMPT_RAN, NULL);
	else if (sampled)
		conclude(
			attempt, ATTEMPT_UNCLEAR,
			"a grid is too large for the CPU device within --launch-timeout, so only a sample of its blocks ran");
	else if (attempt->plan.doubt)
		conclude(attempt, ATTEMPT_UNCLEAR, attempt->plan.doubt);
	else
		outputs_compare(attempt);
}

static bool run_once(struct attempt *attempt, struct error *error)
{
	struct stumble stumbles[SIDES];

	attempt->op = UNPAIRED;
	if (!can_launch(attempt))
		return true;
	attempt->plan = plan_make(&attempt->pair->pairing, attempt->builder, attempt->pair->rivals,
				  &attempt->arena);
	attempt->launched = true;
	bool ok = run_both(attempt, stumbles, error);

	if (ok && (stumbles[BASE].failure.kind || stumbles[HEAD].failure.kind))
		conclude_failed(attempt, stumbles);
	else if (ok)
		conclude_completed(attempt);
	for (int side = 0; side < SIDES; side++)
		instance_release(&attempt->sides[side]);
	return ok && device_restart(attempt->device, error);
}

bool attempt_run(struct attempt *attempt, struct error *error)
{
	struct attempt fresh = *attempt;
	unsigned kills = device_kill_count(attempt->device);
	bool ok = run_once(attempt, error);

	if (!ok || device_kill_count(attempt->device) == kills)
		return ok;
	attempt_release(attempt);
	*attempt = fresh;
	return run_once(attempt, error);
}

void attempt_release(struct attempt *attempt)
{
	arena_release(&attempt->arena);
}
