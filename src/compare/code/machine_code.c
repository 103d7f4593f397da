#include "compare/code/machine_code.h"

#include "base/excerpt.h"
#include "base/text.h"
#include "binary/entry_change.h"
#include "binary/source_line.h"
#include "binary/symbol_name.h"
#include "binary/variables.h"
#include "compare/code/entry_pairs.h"
#include "compare/code/templates.h"
#include "compare/code/variants.h"
#include "compile/builder.h"
#include "ptx/member_masks.h"
#include "ptx/text.h"

enum { LOG_LINES = 12, MOST_ENTRIES_NAMED = 3 };

const char *machine_code_trouble(const struct builder *builder, const struct kernel *kernel,
				 struct arena *arena)
{
	const struct build *build = builder_get(builder, kernel);

	if (build->status == BUILD_FOREIGN)
		return arena_printf(arena, "is %s, which is compared as text only",
				    kernel->language_name);
	if (build->status != BUILD_OK)
		return arena_strdup(arena, build->trouble);
	if (!build->entries.count)
		return "compiles to no kernel (is it a template that nothing instantiates?)";
	if (!kernel->loose && !build_entry(build, kernel))
		return arena_printf(arena, "has no single entry named '%s'", kernel->name);
	return NULL;
}

/* From the first error on, since warnings may come before it. */
static const char *log_excerpt(const struct build *build, struct arena *arena)
{
	const char *start = strcasestr(build->log, "error"), *fatal = strstr(build->log, "fatal");
	struct strbuf excerpt = STRBUF_INIT;

	if (build->status != BUILD_REJECTED)
		return NULL;
	start = fatal && (!start || fatal < start) ? fatal : start ? start : build->log;
	while (start > build->log && start[-1] != '\n')
		start--;
	excerpt_start(span_of(start), LOG_LINES, &excerpt);
	return strbuf_move_to(&excerpt, arena);
}

static enum reason failure_reason(const struct build *build)
{
	return build->status == BUILD_TIMED_OUT     ? REASON_TIMEOUT
	       : build->status == BUILD_OVER_MEMORY ? REASON_MEMORY
	       : build->status == BUILD_CRASHED     ? REASON_CRASH
						    : REASON_COMPILE_ERROR;
}

static struct kernel_verdict broken(const struct build *build, const char *trouble,
				    struct arena *arena)
{
	struct kernel_verdict verdict = { .change = KERNEL_BROKEN,
					  .reason = failure_reason(build),
					  .log = log_excerpt(build, arena) };
	const char *log = verdict.log ? verdict.log : "";

	verdict.message = arena_printf(arena, "it %s%s%.*s", trouble, *log ? ": " : "",
				       (int)strcspn(log, "\n"), log);
	return verdict;
}

static struct kernel_verdict left_undone(const struct build *build)
{
	return (struct kernel_verdict){ .change = KERNEL_UNJUDGED, .message = build->trouble };
}

struct kernel_verdict machine_code_judge_new(const struct builder *builder,
					     const struct kernel *head, bool launched,
					     struct arena *arena)
{
	const struct build *build = builder_get(builder, head);
	const char *trouble = machine_code_trouble(builder, head, arena);

	if (build->status == BUILD_UNDONE)
		return left_undone(build);
	if (trouble && build->status != BUILD_FOREIGN && (launched || build->status != BUILD_OK))
		return broken(build, trouble, arena);
	return (struct kernel_verdict){ .change = KERNEL_ADDED };
}

static struct kernel_verdict not_compared(const char *why, struct arena *arena)
{
	return (struct kernel_verdict){
		.change = KERNEL_CODE,
		.uncompared = true,
		.message = arena_printf(arena, "machine code could not be compared: %s", why)
	};
}

static struct kernel_verdict judge_trouble(const struct build *const builds[SIDES],
					   const char *const troubles[SIDES], struct arena *arena)
{
	/* A file that only lost its kernels still compiles. */
	bool emptied = builds[HEAD]->status == BUILD_OK && builds[HEAD]->kernel->loose;
	bool newly_fails = !troubles[BASE] || (builds[HEAD]->status != BUILD_OK &&
					       builds[BASE]->status <= BUILD_FOREIGN);
	enum side side = troubles[HEAD] ? HEAD : BASE;

	if (troubles[HEAD] && newly_fails && builds[HEAD]->status != BUILD_FOREIGN && !emptied)
		return broken(builds[HEAD], troubles[HEAD], arena);
	const char *where = text_equal(troubles[BASE], troubles[HEAD]) ? "on both sides"
			    : side == HEAD                             ? "on head"
								       : "on base";
	struct kernel_verdict verdict =
		not_compared(arena_printf(arena, "%s it %s", where, troubles[side]), arena);

	verdict.log = log_excerpt(builds[side], arena);
	return verdict;
}

static const struct resources *resources_of(const struct entry *entry, struct arena *arena)
{
	return entry ? ARENA_COPY(arena, &entry->resources, 1) : NULL;
}

static struct changed_entry describe_pair(const struct entry *base, const struct entry *head,
					  const struct source_lines *lines, struct arena *arena)
{
	struct changed_entry changed = { .symbol =
						 arena_strdup(arena, (head ? head : base)->symbol),
					 .base = resources_of(base, arena),
					 .head = resources_of(head, arena) };
	struct strbuf text = STRBUF_INIT;

	symbol_name_display(&text, changed.symbol);
	changed.name = strbuf_move_to(&text, arena);
	if (base && head)
		entry_change_describe(base, head, &text);
	else
		strbuf_puts(&text, head ? "is new" : "is gone");
	changed.message = strbuf_move_to(&text, arena);
	changed.gains_fp64 = base && head && entry_uses_fp64(head) && !entry_uses_fp64(base);
	changed.source = source_lines_find(
		lines, (const char *[]){ base ? base->symbol : NULL, head ? head->symbol : NULL });
	changed.source.file = arena_strdup(arena, changed.source.file);
	return changed;
}

static void compare_all_entries(const struct build *const builds[SIDES], bool allows_new_functions,
				struct kernel_verdict *verdict, struct arena *arena)
{
	struct arena scratch = { 0 };
	struct entry_pairs pairs =
		entry_pairs_changed(&builds[BASE]->entries, &builds[HEAD]->entries, &scratch);
	const struct source_lines *lines = source_lines_open(
		(struct span[]){ builds[BASE]->cubin, builds[HEAD]->cubin }, &scratch);
	struct changed_entry *entries = ARENA_NEW(arena, struct changed_entry, pairs.count);

	VEC_EACH (pair, pairs)
		if (pair->sides[BASE] || pair->sides[HEAD]->launchable || !allows_new_functions)
			entries[verdict->entry_count++] =
				describe_pair(pair->sides[BASE], pair->sides[HEAD], lines, arena);
	verdict->entries = entries;
	arena_release(&scratch);
}

/* The verdict's own resources are those of the first entry that both sides have. */
static void name_entries(struct kernel_verdict *verdict, struct strbuf *out)
{
	for (size_t i = 0; i < verdict->entry_count; i++) {
		const struct changed_entry *entry = &verdict->entries[i];
		bool is_pair = entry->base && entry->head;

		if (is_pair && !verdict->resources[BASE]) {
			verdict->resources[BASE] = entry->base;
			verdict->resources[HEAD] = entry->head;
		}
		if (i < MOST_ENTRIES_NAMED)
			strbuf_printf(out, "%s%s%s %s", i ? "; " : "", entry->name,
				      is_pair ? ":" : "", entry->message);
	}
	if (verdict->entry_count > MOST_ENTRIES_NAMED)
		strbuf_printf(out, "; %zu more entries", verdict->entry_count - MOST_ENTRIES_NAMED);
}

static void compare_one_entry(const struct entry *base, const struct entry *head,
			      struct kernel_verdict *verdict, struct strbuf *out,
			      struct arena *arena)
{
	if (base && head && entry_same(base, head))
		return;
	if (base && head)
		entry_change_describe(base, head, out);
	else
		strbuf_puts(out, "one side has no such entry");
	verdict->resources[BASE] = resources_of(base, arena);
	verdict->resources[HEAD] = resources_of(head, arena);
}

static struct kernel_verdict compare_cubins(const struct build *const builds[SIDES],
					    const struct kernel *const sides[SIDES],
					    bool is_variant, struct arena *arena)
{
	struct kernel_verdict verdict = { .change = KERNEL_SOURCE,
					  .builds = { builds[BASE], builds[HEAD] } };
	struct strbuf changes = STRBUF_INIT;

	if (sides[BASE]->loose || sides[HEAD]->loose) {
		compare_all_entries(builds, is_variant, &verdict, arena);
		name_entries(&verdict, &changes);
	} else {
		compare_one_entry(build_entry(builds[BASE], sides[BASE]),
				  build_entry(builds[HEAD], sides[HEAD]), &verdict, &changes,
				  arena);
	}
	if (changes.size) {
		verdict.change = KERNEL_CODE;
		verdict.message =
			arena_printf(arena, "machine code or its data differ (%s)", changes.data);
	}
	const char *variable = changes.size
				       ? NULL
				       : variables_find_changed(builds[BASE]->entries.variables,
								builds[HEAD]->entries.variables);

	if (variable) {
		verdict.change = KERNEL_CODE;
		verdict.message = arena_printf(
			arena,
			"the instructions are the same, but the value of '%s' differs, whose address "
			"the host may hand to a kernel",
			variable);
	}
	strbuf_release(&changes);
	return verdict;
}

static struct kernel_verdict compare_ptx(const struct build *const builds[SIDES],
					 const struct kernel *const sides[SIDES],
					 struct arena *arena)
{
	struct digest digests[SIDES];

	for (int side = 0; side < SIDES; side++) {
		const struct entry *entry =
			sides[side]->loose ? NULL : build_entry(builds[side], sides[side]);

		if (!builds[side]->ptx.size)
			return not_compared("one side has only PTX, and the other only a cubin",
					    arena);
		digests[side] = ptx_digest(builds[side]->ptx, entry ? entry->symbol : NULL);
	}
	if (digest_equal(&digests[BASE], &digests[HEAD]) &&
	    text_equal(sides[BASE]->arch, sides[HEAD]->arch))
		return (struct kernel_verdict){ .change = KERNEL_SOURCE };
	const char *why =
		builds[HEAD]->unassembled ? builds[HEAD]->unassembled : builds[BASE]->unassembled;

	return not_compared(
		arena_printf(arena, "the PTX differs, and %s",
			     why ? why : "nvJitLink, which would assemble it, is not beside NVRTC"),
		arena);
}

static bool has_machine_code(const struct build *build)
{
	VEC_EACH (entry, build->entries)
		if (!entry->has_code)
			return false;
	return true;
}

/* The assembler drops a function that no entry calls, though other modules may link to it. */
static bool exports_differ(const struct build *const builds[SIDES], const struct kernel *head)
{
	if (!head->loose || head->language != LANGUAGE_PTX ||
	    !span_contains(builds[BASE]->ptx, ".visible .func"))
		return false;
	struct digest before = ptx_digest(builds[BASE]->ptx, NULL),
		      after = ptx_digest(builds[HEAD]->ptx, NULL);

	return !digest_equal(&before, &after);
}

static bool masks_differ(const struct build *const builds[SIDES],
			 const struct kernel *const sides[SIDES])
{
	uint64_t masks[SIDES];

	for (int side = 0; side < SIDES; side++) {
		if (sides[side]->loose || !span_contains(builds[side]->ptx, ".sync"))
			masks[side] = 0;
		else
			masks[side] = ptx_member_masks(
				builds[side]->ptx, build_entry(builds[side], sides[side])->symbol);
	}
	return masks[BASE] != masks[HEAD] && builds[BASE]->ptx.size && builds[HEAD]->ptx.size;
}

static struct kernel_verdict compare_usual_builds(const struct builder *builder,
						  const struct kernel *const sides[SIDES],
						  struct arena *arena)
{
	const struct build *builds[SIDES];
	const char *troubles[SIDES];

	for (int side = 0; side < SIDES; side++) {
		builds[side] = builder_get(builder, sides[side]);
		troubles[side] = machine_code_trouble(builder, sides[side], arena);
		if (builds[side]->status == BUILD_UNDONE)
			return left_undone(builds[side]);
	}
	if (troubles[BASE] || troubles[HEAD])
		return judge_trouble(builds, troubles, arena);
	struct kernel_verdict verdict =
		has_machine_code(builds[BASE]) && has_machine_code(builds[HEAD])
			? compare_cubins(builds, sides, false, arena)
			: compare_ptx(builds, sides, arena);
	struct span unseen =
		verdict.change == KERNEL_SOURCE ? templates_unseen(builds, sides) : span_of(NULL);

	if (verdict.change == KERNEL_SOURCE && exports_differ(builds, sides[HEAD]))
		return not_compared(
			"the PTX differs, and exports a function that the edit may change", arena);
	if (unseen.size)
		return not_compared(
			arena_printf(
				arena,
				"nothing instantiates the template '%.*s', which the edit may change",
				(int)unseen.size, unseen.data),
			arena);
	verdict.has_other_masks = verdict.change == KERNEL_SOURCE && masks_differ(builds, sides);
	return verdict;
}

/* Nobody asked for this build, so its failure is not `broken`. */
static struct kernel_verdict compare_variant(const struct builder *builder,
					     const struct variant *variant, struct arena *arena)
{
	const struct build *builds[SIDES] = { builder_get(builder, variant->sides[BASE]),
					      builder_get(builder, variant->sides[HEAD]) };

	if (variant->may_not_build && builds[BASE]->status == BUILD_REJECTED &&
	    builds[HEAD]->status == BUILD_REJECTED)
		return (struct kernel_verdict){ .change = KERNEL_SOURCE };
	for (int side = HEAD; side >= BASE; side--) {
		if (builds[side]->status == BUILD_UNDONE)
			return left_undone(builds[side]);
		if (builds[side]->status == BUILD_OK)
			continue;
		struct kernel_verdict verdict = not_compared(
			arena_printf(arena, "%s, on %s it %s", variant->label,
				     side == HEAD ? "head" : "base", builds[side]->trouble),
			arena);

		verdict.log = log_excerpt(builds[side], arena);
		return verdict;
	}
	struct kernel_verdict verdict = compare_cubins(builds, variant->sides, true, arena);

	if (verdict.message)
		verdict.message =
			arena_printf(arena, "built %s, %s", variant->label, verdict.message);
	return verdict;
}

void machine_code_want_variants(struct builder *builder, const struct kernel *const sides[SIDES],
				struct arena *arena)
{
	if (!sides[HEAD]->loose ||
	    compare_usual_builds(builder, sides, arena).change != KERNEL_SOURCE)
		return;
	struct variants variants = variants_make(sides, arena);

	VEC_EACH (variant, variants)
		for (int side = 0; side < SIDES; side++)
			builder_want(builder, variant->sides[side]);
}

struct kernel_verdict machine_code_compare(const struct builder *builder,
					   const struct kernel *const sides[SIDES],
					   struct arena *arena)
{
	struct kernel_verdict verdict = compare_usual_builds(builder, sides, arena);
	struct arena scratch = { 0 };

	if (verdict.change != KERNEL_SOURCE)
		return verdict;
	struct variants variants = variants_make(sides, &scratch);

	for (size_t i = 0; i < variants.count && verdict.change == KERNEL_SOURCE; i++)
		verdict = compare_variant(builder, &variants.items[i], arena);
	arena_release(&scratch);
	return verdict;
}
