#include "compare/pairs/explain.h"

#include "base/text.h"
#include "binary/disassembler.h"
#include "binary/occupancy.h"
#include "compare/code/line_edits.h"
#include "compare/code/narrowing.h"
#include "compare/graph/fusion.h"
#include "compile/builder.h"

/* nvdisasm is a process for each side of each kernel. */
enum { MOST_DISASSEMBLED = 40, LARGEST_LISTING = 1 << 20 };

/* A loose kernel's name is its path in the capture, and so are those of its headers. */
static const char *repository_path(const struct kernel *head, const char *header,
				   struct arena *arena)
{
	if (!head->loose || !head->origin.file || !text_ends(head->origin.file, head->name))
		return NULL;
	return arena_printf(arena, "%.*s%s", (int)(strlen(head->origin.file) - strlen(head->name)),
			    head->origin.file, header ? header : head->name);
}

static void add_text_edits(struct source_edits *edits, const struct kernel *const sides[SIDES],
			   const struct span texts[SIDES], const char *header, struct arena *arena)
{
	const char *names[SIDES] = { sides[BASE]->name, sides[HEAD]->name };
	size_t first = edits->count;

	edits_find(texts, names, arena, edits);
	for (size_t i = first; i < edits->count; i++) {
		edits->items[i].header = arena_strdup(arena, header);
		edits->items[i].file = repository_path(sides[HEAD], header, arena);
	}
}

static void add_setting(struct source_edits *edits, const char *what, const char *base,
			const char *head, struct arena *arena)
{
	if (text_equal(base, head))
		return;
	const char *words = arena_printf(arena, "%s: %s -> %s", what, base && *base ? base : "none",
					 head && *head ? head : "none");

	VEC_PUSH(*edits, (struct source_edit){ .pattern = words, .summary = words });
}

static void add_options(struct source_edits *edits, const struct kernel *const sides[SIDES],
			struct arena *arena)
{
	struct strbuf joined[SIDES] = { STRBUF_INIT, STRBUF_INIT };

	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (option, sides[side]->options) {
			strbuf_separate(&joined[side], " ");
			strbuf_puts(&joined[side], *option);
		}
	}
	add_setting(edits, "options", joined[BASE].data, joined[HEAD].data, arena);
	strbuf_release(&joined[BASE]);
	strbuf_release(&joined[HEAD]);
}

/* Base's header of the same name, if its text differs. */
static const struct include *changed_header(const struct kernel *base, const struct include *header)
{
	for (size_t i = 0; i < base->include_count; i++)
		if (text_equal(base->includes[i].name, header->name))
			return digest_equal(&base->includes[i].digest, &header->digest)
				       ? NULL
				       : &base->includes[i];
	return NULL;
}

static void attach_edits(struct finding *finding, const struct kernel *const sides[SIDES],
			 struct arena *arena)
{
	const struct kernel *base = sides[BASE], *head = sides[HEAD];
	struct source_edits edits = { 0 };

	if (line_edits_apply(sides))
		line_edits_find(sides, arena, &edits);
	else if (base->language != LANGUAGE_CUBIN && head->language != LANGUAGE_CUBIN &&
		 !span_equal(base->source, head->source) &&
		 !digest_equal(kernel_likeness(base), kernel_likeness(head)))
		add_text_edits(&edits, sides, (struct span[]){ base->source, head->source }, NULL,
			       arena);
	for (size_t i = 0; i < head->include_count; i++) {
		const struct include *after = &head->includes[i],
				     *before = changed_header(base, after);

		if (before)
			add_text_edits(&edits, sides, (struct span[]){ before->text, after->text },
				       after->name, arena);
	}
	add_options(&edits, sides, arena);
	add_setting(&edits, "architecture", base->arch, head->arch, arena);
	if (!edits.count && line_edits_apply(sides))
		VEC_PUSH(
			edits,
			(struct source_edit){
				.pattern = "same lines",
				.summary =
					"its own lines are the same, so a constant, a type, an option or the compiler changed" });
	if (!edits.count && !text_equal(base->name, head->name))
		VEC_PUSH(edits, (struct source_edit){ .pattern = "kernel's name",
						      .summary = "only the name changed" });
	if (edits.count)
		finding->edits = ARENA_COPY(arena, edits.items, edits.count);
	finding->edit_count = edits.count;
	VEC_RELEASE(edits);
}

static bool is_header_of(const struct kernel *kernel, const char *name, const char **header)
{
	for (size_t i = 0; i < kernel->include_count; i++) {
		*header = kernel->includes[i].name;
		if (text_ends(name, *header) && (strlen(name) == strlen(*header) ||
						 name[strlen(name) - strlen(*header) - 1] == '/'))
			return true;
	}
	return false;
}

/* NVRTC starts a diagnostic with "FILE(LINE): ", and the assembler with "... line LINE; ". */
static void locate_error(struct finding *finding, const struct kernel *head, struct arena *arena)
{
	char *first = arena_copy(arena, finding->detail, strcspn(finding->detail, "\n"));
	char *close = strstr(first, "): "),
	     *open = close ? memrchr(first, '(', close - first) : NULL;
	char *number = open ? open + 1 : strstr(first, ", line ");
	const char *header = NULL;

	if (open)
		*open = '\0';
	if (!number ||
	    (open && !text_equal(first, head->name) && !is_header_of(head, first, &header)))
		return;
	unsigned line = (unsigned)strtoul(open ? number : number + strlen(", line "), NULL, 10);
	const char *file = header ? repository_path(head, header, arena)
				  : arena_strdup(arena, head->origin.file);

	if (line && file)
		finding->origin = (struct origin){ file, line };
}

static void attach_occupancy(const struct kernel_pair *pair, struct finding *finding)
{
	for (int side = 0; side < SIDES; side++) {
		const struct op *op = pair->first_launch[side];
		uint64_t threads = op ? (uint64_t)op->block[0] * op->block[1] * op->block[2] : 0;

		finding->occupancy[side] =
			occupancy_of(pair->sides[side]->arch, pair->verdict.resources[side],
				     threads, op ? op->shared : 0);
	}
	finding->has_occupancy = finding->occupancy[BASE] >= 0 && finding->occupancy[HEAD] >= 0;
}

static const char *listing_of(struct span text, struct arena *arena)
{
	return text.size && text.size <= LARGEST_LISTING ? arena_copy(arena, text.data, text.size)
							 : NULL;
}

/* Returns why there is no listing, or NULL. */
static const char *disassemble(struct explainer *explainer, const struct kernel *kernel,
			       const char **listing)
{
	const struct build *build = builder_get(explainer->builder, kernel);
	const struct entry *entry =
		kernel->loose ? NULL : builder_entry(explainer->builder, kernel);
	struct arena *arena = &explainer->comparison->outcome->arena;
	const char *program = disassembler_find(&explainer->comparison->arena);
	struct strbuf text = STRBUF_INIT;
	struct error error;

	if (!build || !build->cubin.size)
		return "there is no machine code";
	if (!program)
		return "nvdisasm is not installed";
	if (!disassembler_run(program, build->cubin, entry ? entry->symbol : NULL, &text, &error))
		return arena_strdup(arena, error.message);
	*listing = listing_of(strbuf_span(&text), arena);
	strbuf_release(&text);
	return *listing ? NULL : "it is too long";
}

static void html_detail_code(struct explainer *explainer, const struct kernel_pair *pair,
			     struct html_detail *html_detail)
{
	struct arena *arena = &explainer->comparison->outcome->arena;

	if (explainer->disassembled++ >= MOST_DISASSEMBLED)
		html_detail->no_sass = arena_printf(
			arena, "only %d kernels of a run are disassembled", MOST_DISASSEMBLED);
	for (int side = 0; side < SIDES; side++) {
		const struct build *build = builder_get(explainer->builder, pair->sides[side]);

		if (build &&
		    (pair->sides[side]->language != LANGUAGE_PTX || line_edits_apply(pair->sides)))
			html_detail->listings[LISTING_PTX][side] = listing_of(build->ptx, arena);
		if (!html_detail->no_sass)
			html_detail->no_sass =
				disassemble(explainer, pair->sides[side],
					    &html_detail->listings[LISTING_SASS][side]);
	}
}

static struct html_detail *html_detail_kernel(struct explainer *explainer,
					      const struct kernel_pair *pair)
{
	const struct kernel *base = pair->sides[BASE], *head = pair->sides[HEAD];
	struct arena *arena = &explainer->comparison->outcome->arena;
	struct html_detail *html_detail = ARENA_NEW(arena, struct html_detail, 1);

	for (int side = 0; side < SIDES; side++)
		if (line_edits_apply(pair->sides))
			html_detail->listings[LISTING_SOURCE][side] =
				line_edits_text(pair->sides[side], arena);
		else if (pair->sides[side] && pair->sides[side]->language != LANGUAGE_CUBIN)
			html_detail->listings[LISTING_SOURCE][side] =
				listing_of(pair->sides[side]->source, arena);
	for (size_t i = 0; base && head && i < head->include_count; i++) {
		const struct include *before = changed_header(base, &head->includes[i]);

		if (before) {
			html_detail->listings[LISTING_HEADER][BASE] =
				listing_of(before->text, arena);
			html_detail->listings[LISTING_HEADER][HEAD] =
				listing_of(head->includes[i].text, arena);
			break;
		}
	}
	if (base && head && pair->verdict.change == KERNEL_CODE)
		html_detail_code(explainer, pair, html_detail);
	return html_detail;
}

void explain_kernel(struct explainer *explainer, const struct kernel_pair *pair,
		    struct finding *finding)
{
	const struct kernel *head = pair->sides[HEAD];
	struct arena *arena = &explainer->comparison->outcome->arena;

	finding->uncompared = pair->verdict.uncompared;
	if (pair->verdict.log)
		finding_set_log(finding, pair->verdict.log, arena);
	if (finding->kind == FINDING_SOURCE || finding->kind == FINDING_CODE)
		attach_edits(finding, pair->sides, arena);
	finding->unexecuted = pair->unexecuted;
	if (finding->kind == FINDING_CODE)
		narrowing_attach(finding, explainer->builder, pair->sides, arena);
	if (finding->kind == FINDING_BROKEN && pair->verdict.log && head->loose)
		locate_error(finding, head, arena);
	if (pair->verdict.resources[BASE] && pair->verdict.resources[HEAD])
		attach_occupancy(pair, finding);
	if (explainer->comparison->settings->html_details)
		finding->html_detail = html_detail_kernel(explainer, pair);
}

void explain_schedule(struct explainer *explainer, const struct schedule_pair *pair,
		      struct finding *finding)
{
	struct arena *arena = &explainer->comparison->outcome->arena;
	struct html_detail *html_detail = explainer->comparison->settings->html_details
						  ? ARENA_NEW(arena, struct html_detail, 1)
						  : NULL;

	finding->fusions =
		fusion_explain(&pair->pairing, explainer->builder, arena,
			       html_detail ? html_detail->graphs : NULL, &finding->fused);
	finding->html_detail = html_detail;
}
