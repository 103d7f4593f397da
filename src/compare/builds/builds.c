#include "compare/builds/builds.h"

#include "base/match.h"
#include "base/text.h"
#include "binary/entry_change.h"
#include "compare/builds/crossings.h"
#include "compare/builds/evidence.h"
#include "compare/builds/remainder.h"
#include "compare/code/machine_code.h"

enum { MOST_NAMED = 3 };

/* An architecture or a file that one side lacks, and for which the other has built kernels that
 * both have. It is one finding, however many they are. */
struct target {
	const struct instance *first;
	const struct built_kernel *last;
	size_t kernel_count;
	bool is_file, is_everywhere;
};

struct review {
	const struct build_settings *settings;
	struct outcome *outcome;
	struct build_pairing pairing;
	struct map targets_by_key;
	VEC(struct target *) targets;
	struct changed_kernels changed;
	struct strbuf renames;
	size_t rename_count;
};

/* What became of one kernel. */
struct fate {
	const struct built_kernel *kernel;
	const char *symbols[SIDES];
	struct instances differing;     /* of head; each has a partner */
	struct instances lone[SIDES];   /* without a partner, and no target explains it */
	const struct instance *renamed; /* of base */
	bool is_paired, code_differs;
};

static bool is_same(const struct instance *head)
{
	const struct entry *base = head->partner->entry;

	if (!digest_equal(&head->partner->externs, &head->externs))
		return false;
	return digest_equal(&base->fingerprint, &head->entry->fingerprint) ||
	       (!head->module->is_ptx && entry_same(base, head->entry));
}

/* PTX beside a cubin of its own architecture is that cubin's source. */
static bool has_cubin_beside(const struct instances *all, const struct instance *ptx)
{
	VEC_EACH (other, *all)
		if (!(*other)->module->is_ptx && (*other)->partner &&
		    (*other)->module->arch_number == ptx->module->arch_number)
			return true;
	return false;
}

static bool charge_to_target(struct review *review, const struct instance *instance)
{
	const struct build_pairing *pairing = &review->pairing;
	enum side other = !instance->side;
	bool is_everywhere = !builds_have(pairing, other, ANY_PLACE, instance->arch_id);
	bool is_file = !is_everywhere && !builds_have(pairing, other, instance->file_id, ANY_PLACE);
	unsigned id = is_file ? instance->file_id : instance->arch_id;
	struct span key = { (const char *)&id, sizeof id };

	if (builds_have(pairing, other, instance->file_id, instance->arch_id))
		return false;
	struct target *target = map_get_tagged(&review->targets_by_key, other, key);

	if (!target) {
		target = ARENA_NEW(&review->pairing.arena, struct target, 1);
		*target = (struct target){ instance, NULL, 0, is_file, is_everywhere };
		map_put_tagged(&review->pairing.arena, &review->targets_by_key, other, key, target);
		VEC_PUSH(review->targets, target);
	}
	target->kernel_count += target->last != instance_owner(instance);
	target->last = instance_owner(instance);
	return true;
}

static void find_differences(struct review *review, struct fate *fate, const struct instances *all)
{
	struct arena *arena = &review->pairing.arena;

	VEC_EACH (item, *all) {
		const struct instance *instance = *item;

		if (instance->partner && instance->side == HEAD && !is_same(instance)) {
			bool is_source =
				instance->module->is_ptx && has_cubin_beside(all, instance);

			/* Such PTX matters only while no code differs. */
			if (!is_source && !fate->code_differs)
				fate->differing.count = 0;
			if (!is_source || !fate->code_differs)
				ARENA_PUSH(arena, fate->differing, instance);
			fate->code_differs |= !is_source;
		}
		if (instance->partner && instance->side == BASE && instance->kernel != fate->kernel)
			fate->renamed = instance;
		fate->is_paired |= instance->partner != NULL;
	}
	bool on_both = fate->is_paired || (fate->kernel->is_on[BASE] && fate->kernel->is_on[HEAD]);

	VEC_EACH (item, *all)
		if (!(*item)->partner && !(*item)->is_copy &&
		    !(on_both && charge_to_target(review, *item)))
			ARENA_PUSH(arena, fate->lone[(*item)->side], *item);
}

static bool is_ignored(struct review *review, const struct fate *fate)
{
	const struct strings *patterns = review->settings->ignore;

	return patterns->count &&
	       (patterns_match(patterns, fate->kernel->signature) ||
		patterns_match(patterns, fate->kernel->symbol) ||
		patterns_match(patterns, built_kernel_name(fate->kernel, &review->pairing.arena)));
}

static struct finding *name_finding(struct review *review, const struct fate *fate,
				    struct finding *finding)
{
	struct arena *arena = &review->outcome->arena;

	finding->name = built_kernel_name(fate->kernel, arena);
	finding->base = arena_strdup(arena, fate->symbols[BASE]);
	finding->head = arena_strdup(arena, fate->symbols[HEAD]);
	finding->signature = arena_strdup(arena, fate->kernel->signature);
	finding->template_name = name_of_template(finding->name, arena);
	return finding;
}

static struct finding *add_finding(struct review *review, const struct fate *fate,
				   enum finding_kind kind, const char *message)
{
	return name_finding(review, fate, outcome_add(review->outcome, kind, "", "%s", message));
}

static enum kernel_change report_change(struct review *review, const struct fate *fate)
{
	struct finding *finding =
		add_finding(review, fate, fate->code_differs ? FINDING_CODE : FINDING_SOURCE, "");
	const struct instance *worst =
		evidence_of_change(finding, &fate->differing, fate->lone, &review->outcome->arena);

	if (fate->code_differs && !worst->module->is_ptx)
		VEC_PUSH(review->changed,
			 (struct changed_kernel){ review->outcome->findings.count - 1, worst });
	return fate->code_differs ? KERNEL_CODE : KERNEL_SOURCE;
}

static enum kernel_change report_absence(struct review *review, const struct fate *fate,
					 enum side side)
{
	bool is_partial = fate->symbols[!side];
	const char *message =
		arena_printf(&review->pairing.arena, "%s on %s only",
			     is_partial ? "one build of a kernel of this name is" : "it is",
			     side ? "head" : "base");

	evidence_of_absence(
		add_finding(review, fate, side ? FINDING_ADDED : FINDING_REMOVED, message),
		&fate->lone[side], &review->outcome->arena);
	return side ? KERNEL_ADDED : KERNEL_REMOVED;
}

static void note_rename(struct review *review, const struct fate *fate)
{
	struct arena *arena = &review->pairing.arena;

	if (review->rename_count++ >= MOST_NAMED)
		return;
	strbuf_separate(&review->renames, "; ");
	strbuf_printf(&review->renames, "%s -> %s", built_kernel_name(fate->renamed->kernel, arena),
		      built_kernel_name(fate->kernel, arena));
}

static enum kernel_change report_kernel(struct review *review, const struct fate *fate)
{
	if (fate->code_differs)
		return report_change(review, fate);
	for (int side = 0; side < SIDES; side++)
		if (fate->lone[side].count)
			return report_absence(review, fate, side);
	if (fate->differing.count)
		return report_change(review, fate);
	if (fate->renamed)
		note_rename(review, fate);
	return fate->is_paired ? KERNEL_IDENTICAL : KERNEL_UNJUDGED;
}

/* PTX tells nothing of resources. Where a kernel has no cubin, its `code` finding, which was added
 * last, hides them. */
static void report_resources(struct review *review, const struct fate *fate,
			     const struct instances *all)
{
	struct outcome *outcome = review->outcome;
	struct instances changed = { 0 };
	bool has_cubin = false;

	VEC_EACH (item, *all)
		has_cubin |= (*item)->side == HEAD && !(*item)->module->is_ptx;
	if (!has_cubin && fate->code_differs) {
		outcome->findings.items[outcome->findings.count - 1].hides =
			KIND_BIT(FINDING_RESOURCES);
		return;
	}
	VEC_EACH (item, *all)
		if ((*item)->side == HEAD && !(*item)->is_copy &&
		    (*item)->module->is_ptx != has_cubin && !((*item)->partner && is_same(*item)))
			VEC_PUSH(changed, *item);
	struct finding *finding =
		crossings_report(review->settings->resource_rules, &changed, outcome);

	if (finding)
		name_finding(review, fate, finding);
	VEC_RELEASE(changed);
}

static void review_kernel(struct review *review, const struct instances *all)
{
	struct fate fate = { .kernel = instance_owner(all->items[0]) };
	struct outcome *outcome = review->outcome;
	bool only_copies = true;

	VEC_EACH (item, *all) {
		text_keep_least(&fate.symbols[(*item)->side], (*item)->entry->symbol);
		only_copies &= (*item)->is_copy;
	}
	if (only_copies)
		return;
	if (is_ignored(review, &fate)) {
		outcome->ignored.kernels++;
		return;
	}
	find_differences(review, &fate, all);
	enum kernel_change change = report_kernel(review, &fate);

	report_resources(review, &fate, all);
	++*kernel_total(outcome, change);
	if (review->settings->sharded)
		VEC_PUSH(outcome->sharding.kernels,
			 (struct kernel_tally){
				 arena_printf(&outcome->arena, "built %u", fate.kernel->id),
				 change });
}

static void review_kernels(struct review *review)
{
	const struct instance **all = (const struct instance **)review->pairing.instances.items;
	size_t count = review->pairing.instances.count;

	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && instance_owner(all[end]) == instance_owner(all[start]))
			end++;
		review_kernel(review, &(struct instances){ all + start, end - start, 0 });
	}
}

static void report_target(struct review *review, const struct target *target)
{
	const struct instance *first = target->first;
	const char *name = target->is_file ? first->file : first->module->arch;
	struct arena *arena = &review->outcome->arena;

	if (patterns_match(review->settings->ignore, name))
		return;
	struct finding *finding = outcome_add(
		review->outcome, first->side ? FINDING_ADDED : FINDING_REMOVED, name,
		"this %s is on %s only%s; it has code for %zu kernel%s that both sides have",
		target->is_file ? "file" : "architecture", first->side ? "head" : "base",
		target->is_file || target->is_everywhere
			? ""
			: arena_printf(arena, " in %s", first->file),
		target->kernel_count, text_plural(target->kernel_count));

	if (!target->is_file)
		evidence_of_absence(finding, &(struct instances){ &first, 1, 0 }, arena);
}

/* Overloads keep their parameters, or their findings would have one name. */
static void tell_overloads_apart(struct outcome *outcome, size_t first)
{
	struct map by_name = { 0 }, overloaded = { 0 };
	struct finding *all = outcome->findings.items;

	for (size_t i = first; i < outcome->findings.count; i++) {
		const struct finding *namesake =
			map_keep_first(&by_name, span_of(all[i].name), &all[i]);

		if (!text_equal(namesake->signature, all[i].signature))
			map_keep_first(&overloaded, span_of(all[i].name), namesake);
	}
	for (size_t i = first; i < outcome->findings.count; i++)
		if (map_get(&overloaded, span_of(all[i].name)))
			all[i].name = all[i].signature;
	map_release(&overloaded);
	map_release(&by_name);
}

static void note_renames(struct review *review)
{
	size_t count = review->rename_count;

	if (count > MOST_NAMED)
		strbuf_printf(&review->renames, "; and %zu more", count - MOST_NAMED);
	if (count)
		outcome_note(review->outcome, false, "Renamed, with the same code: %s.",
			     review->renames.data);
	strbuf_release(&review->renames);
}

void builds_compare(const struct device_code *const sides[SIDES],
		    const struct build_settings *settings, struct outcome *outcome)
{
	struct review review = { settings, outcome, .renames = STRBUF_INIT };
	size_t first = outcome->findings.count;

	if (!sides[BASE] && !sides[HEAD])
		return;
	builds_pair(&review.pairing, sides);
	review_kernels(&review);
	tell_overloads_apart(outcome, first);
	evidence_add_listings(outcome, &review.changed, settings->html_details);
	VEC_EACH (target, review.targets)
		report_target(&review, *target);
	note_renames(&review);
	variables_compare(sides, settings->ignore, outcome);
	opaque_compare(sides, settings->ignore, review.changed.count > 0, outcome);
	memcpy(outcome->device_code_size, review.pairing.size, sizeof review.pairing.size);
	VEC_RELEASE(review.changed);
	VEC_RELEASE(review.targets);
	builds_release(&review.pairing);
}
