#include "compare/pairs/kernel_report.h"

#include "base/excerpt.h"
#include "base/text.h"
#include "compare/code/line_edits.h"
#include "compare/pairs/explain.h"
#include "compare/pairs/findings.h"
#include "compare/pairs/regenerated.h"
#include "compare/pairs/rules.h"
#include "compare/pairs/sharding.h"
#include "compare/pairs/unread.h"
#include "finding/costs.h"

/* How a kernel's inputs differ. */
struct edit {
	struct strbuf what, excerpt;
	const char *header; /* the one that the excerpt is from, if not the source */
	unsigned line;
	unsigned count; /* of the things in `what` */
	bool in_text;   /* the source's text is one of them */
};

static void PRINTF_LIKE(2) note(struct edit *edit, const char *format, ...)
{
	va_list args;

	edit->count++;
	strbuf_separate(&edit->what, ", ");
	va_start(args, format);
	strbuf_vprintf(&edit->what, format, args);
	va_end(args);
}

static void note_word(struct edit *edit, const char *what, const char *base, const char *head)
{
	if (!text_equal(base, head))
		note(edit, "%s (%s -> %s)", what, base && *base ? base : "none",
		     head && *head ? head : "none");
}

static void note_list(struct edit *edit, const char *what, const struct strings *base,
		      const struct strings *head)
{
	struct strbuf joined[SIDES] = { STRBUF_INIT, STRBUF_INIT };

	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (word, *(side == BASE ? base : head)) {
			strbuf_separate(&joined[side], " ");
			strbuf_puts(&joined[side], *word);
		}
	}
	note_word(edit, what, joined[BASE].data, joined[HEAD].data);
	strbuf_release(&joined[BASE]);
	strbuf_release(&joined[HEAD]);
}

static const struct include *find_include(const struct kernel *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->include_count; i++)
		if (text_equal(kernel->includes[i].name, name))
			return &kernel->includes[i];
	return NULL;
}

static void note_headers(struct edit *edit, const struct kernel *base, const struct kernel *head)
{
	for (size_t i = 0; i < head->include_count; i++) {
		const struct include *after = &head->includes[i],
				     *before = find_include(base, after->name);

		if (before && digest_equal(&before->digest, &after->digest))
			continue;
		note(edit, "header %s", after->name);
		if (before && !edit->line) {
			strbuf_printf(&edit->excerpt, "in %s:\n", after->name);
			edit->line = excerpt_differences(before->text, after->text, &edit->excerpt);
			edit->header = after->name;
		}
		return;
	}
	if (base->include_count != head->include_count)
		note(edit, "headers");
}

static struct edit describe_edit(const struct kernel *base, const struct kernel *head)
{
	struct edit edit = { .what = STRBUF_INIT, .excerpt = STRBUF_INIT };
	bool text = base->language != LANGUAGE_CUBIN && head->language != LANGUAGE_CUBIN;

	note_word(&edit, "name", base->name, head->name);
	note_word(&edit, "language", base->language_name, head->language_name);
	note_word(&edit, "architecture", base->arch, head->arch);
	note_list(&edit, "options", &base->options, &head->options);
	note_list(&edit, "name expressions", &base->name_expressions, &head->name_expressions);
	if (!span_equal(base->source, head->source) &&
	    !digest_equal(kernel_likeness(base), kernel_likeness(head))) {
		note(&edit, text ? "text" : "file");
		edit.in_text = text;
		edit.line =
			text ? excerpt_differences(base->source, head->source, &edit.excerpt) : 0;
	}
	note_headers(&edit, base, head);
	if (!edit.what.size && (kernel_has_own_cubin(base) || kernel_has_own_cubin(head)))
		note(&edit, "how its PTX was assembled");
	if (!edit.what.size)
		note(&edit, digest_equal(&base->identity, &head->identity) ? "compiler" : "inputs");
	return edit;
}

/* A loose file is in the repository, so a finding can point at the very line. */
static struct origin edited_line(const struct kernel *head, const struct edit *edit,
				 struct arena *arena)
{
	if (!edit->header)
		return (struct origin){ head->origin.file, edit->line };
	int folder = (int)(strlen(head->origin.file) - strlen(head->name));

	return (struct origin){
		arena_printf(arena, "%.*s%s", folder, head->origin.file, edit->header), edit->line
	};
}

static struct finding *add_finding(struct outcome *outcome, const struct kernel_pair *pair,
				   enum finding_kind kind, const char *message)
{
	const struct kernel *base = pair->sides[BASE], *head = pair->sides[HEAD];

	if (!base && !head)
		BUG("a pair of no kernels");
	struct finding *finding =
		outcome_add(outcome, kind, (head ? head : base)->name, "%s", message);

	if (pair->schedule)
		schedule_finding(outcome, pair->schedule, finding);
	if (head && head->origin.file)
		finding_locate(outcome, finding, head->origin);
	finding->base = base ? arena_strdup(&outcome->arena, base->id) : NULL;
	finding->head = head ? arena_strdup(&outcome->arena, head->id) : NULL;
	finding->reason = pair->verdict.reason;
	finding->base_resources = pair->verdict.resources[BASE];
	finding->head_resources = pair->verdict.resources[HEAD];
	finding->entries = pair->verdict.entries;
	finding->entry_count = pair->verdict.entry_count;
	return finding;
}

static void report_edit(struct comparison *comparison, const struct kernel_pair *pair)
{
	struct outcome *outcome = comparison->outcome;
	const struct kernel *head = pair->sides[HEAD];
	enum kernel_change change = pair->verdict.change;
	enum finding_kind kind = change == KERNEL_SOURCE ? FINDING_SOURCE
				 : change == KERNEL_CODE ? FINDING_CODE
							 : FINDING_BROKEN;
	struct edit edit = describe_edit(pair->sides[BASE], head);
	const char *message = pair->verdict.message;

	if (kind == FINDING_SOURCE)
		message = arena_printf(&comparison->arena, "same machine code; changed: %s",
				       edit.what.data);
	else if (kind == FINDING_CODE && (edit.count > 1 || !edit.in_text))
		message = arena_printf(&comparison->arena, "%s; changed: %s", message,
				       edit.what.data);
	struct finding *finding = add_finding(outcome, pair, kind, message);

	if (!pair->verdict.log && edit.excerpt.size && !line_edits_apply(pair->sides))
		finding->detail = strbuf_move_to(&edit.excerpt, &outcome->arena);
	if (head->lines.size && head->origin.file)
		finding_locate(outcome, finding,
			       line_edits_origin(pair->sides, &comparison->arena));
	if (head->loose && head->origin.file)
		finding_locate(outcome, finding, edited_line(head, &edit, &comparison->arena));
	if (kind == FINDING_CODE)
		costs_attach(outcome, finding, pair->cost,
			     pair->schedule
				     ? rules_apply(comparison->settings, pair->schedule, head)
					       .count_threshold
				     : 0);
	strbuf_release(&edit.what);
	strbuf_release(&edit.excerpt);
}

static void report_pair(struct explainer *explainer, const struct kernel_pair *pair)
{
	struct comparison *comparison = explainer->comparison;
	struct outcome *outcome = comparison->outcome;
	enum kernel_change change = pair->verdict.change;
	bool undone = change == KERNEL_UNJUDGED && pair->verdict.message;
	size_t index = outcome->findings.count;

	comparison->undone += undone;
	if (undone)
		add_finding(outcome, pair, FINDING_UNCLEAR,
			    arena_printf(&comparison->arena, "it %s", pair->verdict.message));
	else if (change >= KERNEL_SOURCE && pair->sides[BASE])
		report_edit(comparison, pair);
	else if (change == KERNEL_BROKEN)
		add_finding(outcome, pair, FINDING_BROKEN, pair->verdict.message);
	else if (change == KERNEL_ADDED && !pair->schedule && !comparison->profiling)
		add_finding(outcome, pair, FINDING_ADDED,
			    "a kernel with no schedule is on head only");
	else if (change == KERNEL_REMOVED && !pair->schedule &&
		 comparison_head_is_whole(comparison))
		add_finding(outcome, pair, FINDING_REMOVED,
			    "a kernel with no schedule is on base only");
	if (index < outcome->findings.count)
		explain_kernel(explainer, pair, &outcome->findings.items[index]);
}

size_t *kernel_total(struct outcome *outcome, enum kernel_change change)
{
	size_t *totals[] = {
		[KERNEL_REMOVED] = &outcome->kernels.removed,
		[KERNEL_ADDED] = &outcome->kernels.added,
		[KERNEL_IDENTICAL] = &outcome->kernels.identical,
		[KERNEL_UNJUDGED] = &outcome->kernels.unjudged,
		[KERNEL_SOURCE] = &outcome->kernels.source,
		[KERNEL_CODE] = &outcome->kernels.code,
		[KERNEL_BROKEN] = &outcome->kernels.broken,
	};

	return totals[change];
}

static void count_kernels(struct comparison *comparison, const struct pairs *pairs)
{
	struct outcome *outcome = comparison->outcome;
	struct map counted = { 0 }; /* identity -> the pair that it was counted by */

	VEC_EACH (item, pairs->kernels) {
		struct kernel_pair *pair = *item;

		if (pair->reported_elsewhere)
			continue;
		void **slot = map_slot(&counted,
				       digest_span(&pair->key[pair->sides[HEAD] ? HEAD : BASE]));
		const struct kernel_pair *earlier = *slot;

		if (earlier && earlier->verdict.change >= pair->verdict.change)
			continue;
		if (earlier)
			--*kernel_total(outcome, earlier->verdict.change);
		++*kernel_total(outcome, pair->verdict.change);
		*slot = pair;
	}
	if (!comparison_head_is_whole(comparison))
		outcome->kernels.removed = 0;
	map_release(&counted);
}

static bool has_recording(const struct kernel *kernel)
{
	return kernel->language != LANGUAGE_CUDA || kernel->built_cubin.size ||
	       kernel->built_ptx.size;
}

static void report_unrecorded(struct comparison *comparison, const struct pairs *pairs)
{
	size_t count = 0;

	VEC_EACH (pair, pairs->kernels)
		count += (*pair)->sides[BASE] && (*pair)->sides[HEAD] &&
			 !(has_recording((*pair)->sides[BASE]) &&
			   has_recording((*pair)->sides[HEAD]));
	if (count)
		outcome_add(
			comparison->outcome, FINDING_UNCLEAR, "compiler",
			"what the two compilers built was not recorded for %zu kernel%s, so the change of "
			"compiler could not be judged there",
			count, text_plural(count))
			->hides = KIND_BIT(FINDING_CODE);
}

void kernels_report(struct comparison *comparison, const struct pairs *pairs,
		    const struct builder *builder)
{
	struct explainer explainer = { .comparison = comparison, .builder = builder };

	VEC_EACH (pair, pairs->kernels) {
		size_t first_finding = comparison->outcome->findings.count;

		if (!(*pair)->judged) /* an error may have come first */
			continue;
		report_pair(&explainer, *pair);
		sharding_note_pair(comparison, *pair, first_finding);
	}
	count_kernels(comparison, pairs);
	if (!shard_leads(comparison->settings->shard))
		return;
	unread_report(comparison);
	regenerated_report(comparison);
	if (comparison->compilers_differ)
		report_unrecorded(comparison, pairs);
}
