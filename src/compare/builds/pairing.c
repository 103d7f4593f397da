#include "compare/builds/pairing.h"

#include "base/demangle.h"
#include "base/text.h"
#include "binary/summary.h"
#include "binary/symbol_name.h"
#include "compare/builds/externs.h"

enum name_rule {
	BY_SIGNATURE,
	BUT_FOR_LAMBDAS, /* they are numbered by position, so a new one takes another's name */
	/* Only for names that the other side lacks, or two kernels could swap their code unseen: */
	BY_TEMPLATE,
	BY_NO_NAME,
	BY_NEW_NAME,
	BUT_FOR_PARAMETERS,
};

/* Each pass pairs what those before it left. */
static const struct pass {
	enum name_rule name;
	bool same_code, same_file;
} passes[] = {
	{ BY_SIGNATURE, true, true },     { BUT_FOR_LAMBDAS, true, true },
	{ BY_SIGNATURE, false, true },    { BY_SIGNATURE, true, false },
	{ BUT_FOR_LAMBDAS, true, false }, { BY_SIGNATURE, false, false },
	{ BY_TEMPLATE, true, false },     { BY_NO_NAME, true, false },
	{ BY_NEW_NAME, false, false },    { BUT_FOR_PARAMETERS, false, false },
};

enum { TAG_SYMBOL, TAG_SIGNATURE, TAG_FILE, TAG_ARCH, TAG_KEY };

struct collector {
	struct build_pairing *pairing;
	struct map names; /* by tag */
	unsigned last_id;
	struct externs externs; /* of the side that is being collected */
};

struct candidate {
	struct {
		unsigned name, arch, file;
		struct digest code;
	} key;
	struct instance *instance;
	size_t place;
};

struct candidates {
	struct candidate *items;
	size_t count, capacity;
};

static unsigned id_of(struct collector *collector, uint32_t tag, struct span name)
{
	struct arena *arena = &collector->pairing->arena;
	unsigned *id = map_get_tagged(&collector->names, tag, name);

	if (!id) {
		*(id = ARENA_NEW(arena, unsigned, 1)) = ++collector->last_id;
		map_put_tagged(arena, &collector->names, tag, name, id);
	}
	return *id;
}

static struct built_kernel *kernel_of(struct collector *collector, const char *symbol)
{
	struct arena *arena = &collector->pairing->arena;
	struct built_kernel *kernel =
		map_get_tagged(&collector->names, TAG_SYMBOL, span_of(symbol));
	struct strbuf signature = STRBUF_INIT;

	if (kernel)
		return kernel;
	symbol_name_display(&signature, symbol);
	kernel = map_get_tagged(&collector->names, TAG_SIGNATURE, strbuf_span(&signature));
	if (!kernel) {
		kernel = ARENA_NEW(arena, struct built_kernel, 1);
		*kernel = (struct built_kernel){ arena_strdup(arena, signature.data), symbol,
						 .id = ++collector->last_id };
		map_put_tagged(arena, &collector->names, TAG_SIGNATURE, strbuf_span(&signature),
			       kernel);
	}
	map_put_tagged(arena, &collector->names, TAG_SYMBOL, span_of(symbol), kernel);
	strbuf_release(&signature);
	return kernel;
}

static struct span place_key(const unsigned place[2])
{
	return (struct span){ (const char *)place, 2 * sizeof *place };
}

bool builds_have(const struct build_pairing *pairing, enum side side, unsigned file_id,
		 unsigned arch_id)
{
	return map_get(&pairing->places[side], place_key((unsigned[]){ file_id, arch_id }));
}

static void note_place(struct build_pairing *pairing, const struct instance *like)
{
	const unsigned places[][2] = { { like->file_id, like->arch_id },
				       { like->file_id, ANY_PLACE },
				       { ANY_PLACE, like->arch_id } };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		map_put_tagged(&pairing->arena, &pairing->places[like->side], 0,
			       place_key(places[i]), pairing);
}

/* Linked code is what runs, so it stands for the relocatable code that it was made from. A device
 * function is compared by itself only where no kernel answers for it. */
static bool note_entry(struct built_kernel *kernel, const struct instance *like,
		       const struct entry *entry)
{
	const struct code_module *module = like->module;

	if (!module->relocatable && !module->is_ptx)
		kernel->is_linked[like->side] = true;
	if (module->is_ptx)
		return entry->launchable || !kernel->is_linked[like->side];
	if (!module->relocatable)
		return entry->launchable;
	return !kernel->is_linked[like->side] &&
	       (entry->launchable ||
		(entry->code->exported && !text_starts(entry->symbol, "__cuda")));
}

/* Returns whether it had any instance. */
static bool collect_module(struct collector *collector, struct instance like)
{
	struct build_pairing *pairing = collector->pairing;
	size_t count = pairing->instances.count;

	note_place(pairing, &like);
	VEC_EACH (entry, like.module->entries) {
		like.entry = entry;
		like.kernel = kernel_of(collector, entry->symbol);
		if (!note_entry(like.kernel, &like, entry) ||
		    (!entry->launchable &&
		     externs_reach(&collector->externs, like.module, entry->symbol)))
			continue;
		like.externs = externs_follow(&collector->externs, like.module, entry);
		like.kernel->is_on[like.side] = true;
		VEC_PUSH(pairing->instances, ARENA_COPY(&pairing->arena, &like, 1));
	}
	return pairing->instances.count > count;
}

static bool has_one_file(const struct device_code *code)
{
	for (size_t i = 1; code && i < code->modules.count; i++)
		if (!text_equal(code->modules.items[i].file, code->modules.items[0].file))
			return false;
	return true;
}

static void collect_side(struct collector *collector, const struct device_code *code,
			 enum side side, bool one_file)
{
	struct map counted = { 0 };

	externs_index(&collector->externs, code);
	for (int linked = 1; linked >= 0; linked--) {
		VEC_EACH (copy, code->modules) {
			const struct code_module *module = copy->module;

			if (linked == (module->relocatable || module->is_ptx))
				continue;
			struct instance like = {
				.module = module,
				.file = copy->file,
				.side = side,
				.file_id = id_of(collector, TAG_FILE,
						 span_of(one_file ? "" : copy->file)),
				.arch_id = id_of(collector, TAG_ARCH, span_of(module->arch)),
			};
			struct span address = { (const char *)&copy->module, sizeof(void *) };

			if (collect_module(collector, like) &&
			    map_keep_first(&counted, address, copy) == copy)
				collector->pairing->size[side] += module->size;
		}
	}
	map_release(&counted);
	arena_release(&collector->externs.arena);
	collector->externs = (struct externs){ 0 };
}

/* Returns false if it has none. */
static bool add_without_lambda_numbers(struct strbuf *out, const char *signature)
{
	for (const char *at = signature; *at; at++)
		if (*at == '#' && at > signature && at[-1] == ')')
			at += strspn(at + 1, "0123456789");
		else
			strbuf_putc(out, *at);
	return out->size < strlen(signature);
}

const char *built_kernel_name(const struct built_kernel *kernel, struct arena *arena)
{
	struct strbuf name = STRBUF_INIT;

	symbol_name_short(&name, kernel->symbol);
	return strbuf_move_to(&name, arena);
}

/* 0 if the rule does not apply to it. */
static unsigned name_key(struct collector *collector, const struct instance *instance,
			 enum name_rule rule)
{
	const struct built_kernel *kernel = instance->kernel;

	if (rule == BY_SIGNATURE)
		return kernel->id;
	if (rule == BUT_FOR_LAMBDAS) {
		struct strbuf name = STRBUF_INIT;
		unsigned id = add_without_lambda_numbers(&name, kernel->signature)
				      ? id_of(collector, TAG_KEY, strbuf_span(&name))
				      : 0;

		strbuf_release(&name);
		return id;
	}
	if (kernel->is_on[!instance->side])
		return 0;
	if (rule == BY_NEW_NAME)
		return kernel->renamed_to ? kernel->renamed_to->id : kernel->id;
	return id_of(collector, TAG_KEY,
		     rule == BY_NO_NAME ? span_of("")
		     : rule == BY_TEMPLATE
			     ? demangle_own_name(kernel->symbol)
			     : span_of(built_kernel_name(kernel, &collector->pairing->arena)));
}

static int key_order(const struct candidate *a, const struct candidate *b)
{
	return memcmp(&a->key, &b->key, sizeof a->key);
}

static int candidate_order(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = key_order(a, b);

	if (!order)
		order = (int)a->instance->side - (int)b->instance->side;
	if (!order)
		order = a->instance->is_copy - b->instance->is_copy;
	return order ? order : (a->place > b->place) - (a->place < b->place);
}

static size_t run_end(const struct candidates *candidates, size_t start)
{
	size_t end = start + 1;

	while (end < candidates->count &&
	       !key_order(&candidates->items[start], &candidates->items[end]))
		end++;
	return end;
}

static void join(struct instance *base, struct instance *head)
{
	base->partner = head;
	head->partner = base;
	base->is_copy = head->is_copy = false;
	if (!base->kernel->is_on[HEAD] && !base->kernel->renamed_to)
		base->kernel->renamed_to = head->kernel;
}

/* Two removed kernels may share an empty body for one architecture, and only one be renamed. */
static bool is_renamed_otherwise(const struct instance *base, const struct instance *head,
				 enum name_rule rule)
{
	return rule >= BY_TEMPLATE && base->kernel->renamed_to &&
	       base->kernel->renamed_to != head->kernel;
}

/* Returns whether it paired any. */
static bool run_pass(struct collector *collector, const struct pass *pass)
{
	struct candidates unpaired = { 0 };
	const struct built_kernel *last = NULL;
	unsigned name = 0;
	bool paired = false;

	VEC_EACH (item, collector->pairing->instances) {
		struct instance *instance = *item;

		if (instance->partner)
			continue;
		if (instance->kernel != last)
			name = name_key(collector, instance, pass->name);
		last = instance->kernel;
		if (name)
			VEC_PUSH(unpaired, (struct candidate){
						   { name, instance->arch_id,
						     pass->same_file ? instance->file_id : 0,
						     pass->same_code ? instance->entry->fingerprint
								     : (struct digest){ { 0 } } },
						   instance,
						   unpaired.count });
	}
	VEC_SORT(unpaired, candidate_order);
	for (size_t start = 0, end; start < unpaired.count; start = end) {
		size_t heads = start;

		for (end = run_end(&unpaired, start);
		     heads < end && unpaired.items[heads].instance->side == BASE;)
			heads++;
		for (size_t b = start, h = heads; b < heads && h < end; b++) {
			if (is_renamed_otherwise(unpaired.items[b].instance,
						 unpaired.items[h].instance, pass->name))
				continue;
			join(unpaired.items[b].instance, unpaired.items[h++].instance);
			paired = true;
		}
	}
	VEC_RELEASE(unpaired);
	return paired;
}

static bool is_alike(const struct instance *a, const struct instance *b)
{
	return a->kernel == b->kernel && a->arch_id == b->arch_id && a->side == b->side &&
	       digest_equal(&a->entry->fingerprint, &b->entry->fingerprint);
}

/* The instances are in the order of their own kernels, in which those that are alike adjoin. */
static void mark_copies(struct build_pairing *pairing)
{
	struct instance **all = pairing->instances.items;

	for (size_t start = 0, end; start < pairing->instances.count; start = end) {
		bool any = false;

		for (end = start; end < pairing->instances.count && is_alike(all[start], all[end]);
		     end++)
			any |= all[end]->partner != NULL;
		for (size_t i = start; i < end; i++)
			all[i]->is_copy = any && !all[i]->partner;
	}
}

const struct built_kernel *instance_owner(const struct instance *instance)
{
	if (instance->side == HEAD)
		return instance->kernel;
	if (instance->partner)
		return instance->partner->kernel;
	return instance->kernel->renamed_to ? instance->kernel->renamed_to : instance->kernel;
}

static int order_within_kernel(const struct instance *a, const struct instance *b)
{
	const struct code_module *x = a->module, *y = b->module;
	int order = x->is_ptx != y->is_ptx             ? x->is_ptx - y->is_ptx
		    : x->arch_number != y->arch_number ? (x->arch_number > y->arch_number ? 1 : -1)
						       : strcmp(x->arch, y->arch);

	order = order ? order : (int)a->side - (int)b->side;
	order = order ? order : digest_order(&a->entry->fingerprint, &b->entry->fingerprint);
	return order ? order : strcmp(a->file, b->file);
}

static int own_order(const void *left, const void *right)
{
	const struct instance *a = *(struct instance *const *)left,
			      *b = *(struct instance *const *)right;

	return a->kernel == b->kernel ? order_within_kernel(a, b)
				      : (a->kernel->id > b->kernel->id ? 1 : -1);
}

static int owner_order(const void *left, const void *right)
{
	const struct instance *a = *(struct instance *const *)left,
			      *b = *(struct instance *const *)right;
	const struct built_kernel *x = instance_owner(a), *y = instance_owner(b);

	return x == y ? order_within_kernel(a, b) : (x->id > y->id ? 1 : -1);
}

void builds_pair(struct build_pairing *pairing, const struct device_code *const sides[SIDES])
{
	struct collector collector = { .pairing = pairing };
	bool one_file = has_one_file(sides[BASE]) && has_one_file(sides[HEAD]);

	for (int side = HEAD; side >= BASE; side--)
		if (sides[side])
			collect_side(&collector, sides[side], side, one_file);
	VEC_SORT(pairing->instances, own_order);
	for (size_t i = 0; i < COUNT_OF(passes); i++)
		if (run_pass(&collector, &passes[i]))
			mark_copies(pairing);
	VEC_SORT(pairing->instances, owner_order);
}

void builds_release(struct build_pairing *pairing)
{
	VEC_RELEASE(pairing->instances);
	arena_release(&pairing->arena);
}
