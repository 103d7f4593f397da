#include "compare/builds/evidence.h"

#include "base/excerpt.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/disassembler.h"
#include "binary/entry_change.h"
#include "binary/occupancy.h"
#include "binary/source_line.h"

/* nvdisasm is a process for each side of each kernel. */
enum { MOST_DISASSEMBLED = 8, MOST_ON_A_PAGE = 40, LARGEST_LISTING = 1 << 20 };

static int64_t growth(const struct instance *head, enum resource resource)
{
	return head->entry->resources.amount[resource] -
	       head->partner->entry->resources.amount[resource];
}

/* Positive if `a` fared worse. Any cubin tells more than PTX does. */
static int harm_order(const struct instance *a, const struct instance *b)
{
	static const enum resource worst_first[] = { RESOURCE_SPILL_STORES, RESOURCE_STACK,
						     RESOURCE_REGISTERS, RESOURCE_SIZE };

	if (a->module->is_ptx || b->module->is_ptx)
		return b->module->is_ptx - a->module->is_ptx;
	for (size_t i = 0; i < COUNT_OF(worst_first); i++)
		if (growth(a, worst_first[i]) != growth(b, worst_first[i]))
			return growth(a, worst_first[i]) > growth(b, worst_first[i]) ? 1 : -1;
	return 0;
}

static struct arch_change describe(const struct instance *head, struct arena *arena)
{
	struct arch_change row = { arena_strdup(arena, head->module->arch), "its PTX differs",
				   .occupancy = { -1, -1 } };
	const struct entry *entries[SIDES] = { head->partner->entry, head->entry };
	struct strbuf words = STRBUF_INIT;

	if (head->module->is_ptx)
		return row;
	if (entry_same(entries[BASE], entries[HEAD]))
		strbuf_puts(&words,
			    "a function or variable that it uses from another file differs");
	else
		entry_change_describe(entries[BASE], entries[HEAD], &words);
	row.base_resources = ARENA_COPY(arena, &entries[BASE]->resources, 1);
	row.head_resources = ARENA_COPY(arena, &entries[HEAD]->resources, 1);
	for (int side = 0; side < SIDES; side++)
		row.occupancy[side] = occupancy_of(row.arch, &entries[side]->resources,
						   entries[side]->code->block_limit, 0);
	if (row.occupancy[BASE] != row.occupancy[HEAD])
		strbuf_printf(&words, "; occupancy %.0f%% -> %.0f%%", 100 * row.occupancy[BASE],
			      100 * row.occupancy[HEAD]);
	row.change = strbuf_move_to(&words, arena);
	return row;
}

struct rows {
	struct arch_change *items;
	size_t count, capacity;
};

static void add_lone_rows(struct rows *rows, const struct instances *lone, struct arena *arena)
{
	VEC_EACH (item, *lone) {
		bool is_listed = false;

		VEC_EACH (row, *rows)
			is_listed |= text_equal(row->arch, (*item)->module->arch);
		if (!is_listed)
			*ARENA_ADD(arena, *rows) =
				(struct arch_change){ arena_strdup(arena, (*item)->module->arch),
						      (*item)->side == HEAD ? "on head only"
									    : "on base only",
						      .occupancy = { -1, -1 } };
	}
}

void evidence_of_absence(struct finding *finding, const struct instances *lone, struct arena *arena)
{
	struct rows rows = { 0 };

	add_lone_rows(&rows, lone, arena);
	finding->archs = rows.items;
	finding->arch_count = rows.count;
}

static void take_from_row(struct finding *finding, const struct arch_change *row,
			  struct arena *arena)
{
	const char *effect = finding->kind == FINDING_SOURCE ? "same machine code; for"
			     : row->head_resources           ? "machine code differs; on"
							     : "code differs; for";

	finding->message = arena_printf(arena, "%s %s, %s", effect, row->arch, row->change);
	finding->base_resources = row->base_resources;
	finding->head_resources = row->head_resources;
	memcpy(finding->occupancy, row->occupancy, sizeof row->occupancy);
	finding->has_occupancy = row->occupancy[BASE] >= 0 && row->occupancy[HEAD] >= 0;
}

const struct instance *evidence_of_change(struct finding *finding,
					  const struct instances *differing,
					  const struct instances lone[SIDES], struct arena *arena)
{
	const struct instance *const *all = differing->items, *worst = all[0];
	struct rows rows = { 0 };
	struct arch_change worst_row = { 0 };

	/* Several files may hold a build for one architecture; the worst stands for them. */
	for (size_t start = 0, end = 0; start < differing->count; start = end) {
		const struct instance *chosen = all[start];

		for (; end < differing->count && all[end]->arch_id == chosen->arch_id; end++)
			chosen = harm_order(all[end], chosen) > 0 ? all[end] : chosen;
		struct arch_change row = describe(chosen, arena);

		if (!start || harm_order(chosen, worst) >= 0) {
			worst = chosen;
			worst_row = row;
		}
		ARENA_PUSH(arena, rows, row);
	}
	for (int side = 0; side < SIDES; side++)
		add_lone_rows(&rows, &lone[side], arena);
	finding->archs = rows.items;
	finding->arch_count = rows.count;
	take_from_row(finding, &worst_row, arena);
	return worst;
}

struct lister {
	struct outcome *outcome;
	const char *program; /* nvdisasm, or NULL */
	bool html_details;
	const struct code_module *modules[SIDES]; /* the last that were loaded */
	struct span cubins[SIDES];
	struct error error;
};

static bool load_cubins(struct lister *lister, const struct instance *head)
{
	for (int side = 0; side < SIDES; side++) {
		const struct code_module *module = (side ? head : head->partner)->module;

		if (module == lister->modules[side])
			continue;
		free((void *)lister->cubins[side].data);
		lister->cubins[side].data = NULL;
		lister->modules[side] = NULL;
		if (!module_load_image(module, &lister->cubins[side], &lister->error))
			return false;
		lister->modules[side] = module;
	}
	return true;
}

static bool add_sass(struct lister *lister, const struct instance *head, struct finding *finding,
		     struct html_detail *detail)
{
	struct strbuf texts[SIDES] = { STRBUF_INIT, STRBUF_INIT }, excerpt = STRBUF_INIT;
	struct arena *arena = &lister->outcome->arena;
	bool ok = load_cubins(lister, head);

	for (int side = 0; side < SIDES; side++)
		ok = ok && disassembler_run(lister->program, lister->cubins[side],
					    (side ? head : head->partner)->entry->symbol,
					    &texts[side], &lister->error);
	if (ok &&
	    excerpt_differences(strbuf_span(&texts[BASE]), strbuf_span(&texts[HEAD]), &excerpt))
		finding->detail = strbuf_move_to(&excerpt, arena);
	for (int side = 0; side < SIDES; side++) {
		if (ok && detail && MAX_OF(texts[BASE].size, texts[HEAD].size) <= LARGEST_LISTING)
			detail->listings[LISTING_SASS][side] =
				arena_strdup(arena, texts[side].data);
	}
	strbuf_release(&texts[BASE]);
	strbuf_release(&texts[HEAD]);
	return ok;
}

static void list_kernel(struct lister *lister, const struct changed_kernel *kernel, bool has_room)
{
	struct finding *finding = &lister->outcome->findings.items[kernel->finding];
	struct arena *arena = &lister->outcome->arena;
	struct html_detail *detail =
		lister->html_details ? ARENA_NEW(arena, struct html_detail, 1) : NULL;
	const char *why_not = !lister->program ? "nvdisasm is not installed"
			      : !has_room      ? "only the worst kernels of a run are disassembled"
			      : !add_sass(lister, kernel->head, finding, detail)
				      ? arena_strdup(arena, lister->error.message)
				      : "it is too long";

	if (detail && !detail->listings[LISTING_SASS][HEAD])
		detail->no_sass = why_not;
	finding->html_detail = detail;
}

/* The compiler's path is absolute, or from the build's folder. Its longest tail that names a file
 * here is the repository's. */
static const char *path_in_repository(const char *path, struct arena *arena)
{
	for (const char *tail = path; tail;
	     tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL) {
		const char *inside = path_confine(arena, tail);

		if (inside && file_is_regular(inside))
			return inside;
	}
	return arena_strdup(arena, path);
}

static int module_order(const void *left, const void *right)
{
	const struct instance *a = ((const struct changed_kernel *)left)->head,
			      *b = ((const struct changed_kernel *)right)->head;
	uint64_t x = hash_mix(a->module->hash, a->partner->module->hash);
	uint64_t y = hash_mix(b->module->hash, b->partner->module->hash);

	return (x > y) - (x < y);
}

/* In the order of their cubins, so that each is read once. */
static void add_source_lines(struct lister *lister, struct changed_kernels *changed)
{
	const struct source_lines *lines = NULL;
	struct arena scratch = { 0 };

	VEC_SORT(*changed, module_order);
	VEC_EACH (kernel, *changed) {
		const struct instance *head = kernel->head, *base = head->partner;

		if (!head->module->has_lines)
			continue;
		if (lister->modules[BASE] != base->module ||
		    lister->modules[HEAD] != head->module) {
			arena_release(&scratch);
			lines = load_cubins(lister, head)
					? source_lines_open(lister->cubins, &scratch)
					: NULL;
		}
		struct origin origin = source_lines_find(
			lines, (const char *[]){ base->entry->symbol, head->entry->symbol });

		if (origin.file)
			lister->outcome->findings.items[kernel->finding].origin =
				(struct origin){ path_in_repository(origin.file,
								    &lister->outcome->arena),
						 origin.line };
	}
	arena_release(&scratch);
}

static int worst_first(const void *left, const void *right)
{
	const struct changed_kernel *a = left, *b = right;
	int order = harm_order(b->head, a->head);

	return order ? order : (a->finding > b->finding) - (a->finding < b->finding);
}

/* Reports show one instance of each template, so those come first. */
void evidence_add_listings(struct outcome *outcome, struct changed_kernels *changed,
			   bool html_details)
{
	struct lister lister = { outcome,
				 changed->count ? disassembler_provide(&outcome->arena) : NULL,
				 .html_details = html_details };
	size_t count = 0, most = html_details ? MOST_ON_A_PAGE : MOST_DISASSEMBLED;
	struct map templates = { 0 };

	add_source_lines(&lister, changed);
	VEC_SORT(*changed, worst_first);
	for (int shown = 1; shown >= 0; shown--) {
		VEC_EACH (kernel, *changed) {
			const char *name = outcome->findings.items[kernel->finding].template_name;

			if (shown ==
			    (!name || map_keep_first(&templates, span_of(name), kernel) == kernel))
				list_kernel(&lister, kernel,
					    count++ < most && (shown || html_details));
		}
	}
	map_release(&templates);
	free((void *)lister.cubins[BASE].data);
	free((void *)lister.cubins[HEAD].data);
}
