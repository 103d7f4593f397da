#include "compare/builds/externs.h"

#include "binary/summary.h"

/* Two libraries of one build may each define a name, so a name stands for all its definitions. */
struct definition {
	const struct digest *digest;
	const struct strings *externs;
	struct definition *namesake;
	size_t walk; /* the last that met it */
	bool reached;
};

static struct definition *find(const struct externs *externs, const struct code_module *module,
			       const char *name)
{
	return map_get_tagged(&externs->definitions, module->arch_number, span_of(name));
}

/* In the order of their digests, which link order does not change. */
static void define(struct externs *externs, const struct code_module *module, const char *name,
		   const struct digest *digest, const struct strings *uses)
{
	struct definition *first = find(externs, module, name), **at = &first;

	while (*at && digest_order((*at)->digest, digest) < 0)
		at = &(*at)->namesake;
	if (*at && digest_equal((*at)->digest, digest))
		return;
	struct definition definition = { digest, uses, .namesake = *at };

	*at = ARENA_COPY(&externs->arena, &definition, 1);
	map_put_tagged(&externs->arena, &externs->definitions, module->arch_number, span_of(name),
		       first);
}

static void define_exports(struct externs *externs, const struct code_module *module)
{
	const struct cubin_variables *variables = module->entries.variables;

	VEC_EACH (entry, module->entries)
		if (entry->code->exported)
			define(externs, module, entry->symbol, &entry->fingerprint,
			       &entry->code->externs);
	for (size_t i = 0; variables && i < variables->count; i++) {
		const struct cubin_variable *variable = &variables->items[i];

		if (variable->exported)
			define(externs, module, variable->name, &variable->digest,
			       &variable->externs);
	}
}

struct digest externs_follow(struct externs *externs, const struct code_module *module,
			     const struct entry *entry)
{
	VEC(const struct strings *) lists = { 0 };
	struct hasher hasher;

	if (!module->relocatable)
		return (struct digest){ { 0 } };
	hasher_init(&hasher);
	externs->walks++;
	VEC_PUSH(lists, &entry->code->externs);
	for (size_t i = 0; i < lists.count; i++) {
		const struct strings *names = lists.items[i];

		VEC_EACH (name, *names) {
			for (struct definition *each = find(externs, module, *name);
			     each && each->walk != externs->walks; each = each->namesake) {
				each->walk = externs->walks;
				each->reached |= entry->launchable;
				hasher_add_digest(&hasher, each->digest);
				VEC_PUSH(lists, each->externs);
			}
		}
	}
	bool any = lists.count > 1;

	VEC_RELEASE(lists);
	return any ? hasher_finish(&hasher) : (struct digest){ { 0 } };
}

void externs_index(struct externs *externs, const struct device_code *code)
{
	VEC_EACH (copy, code->modules)
		if (copy->module->relocatable)
			define_exports(externs, copy->module);
	VEC_EACH (copy, code->modules)
		VEC_EACH (entry, copy->module->entries)
			externs_follow(externs, copy->module, entry);
}

bool externs_reach(const struct externs *externs, const struct code_module *module,
		   const char *name)
{
	const struct definition *definition = find(externs, module, name);

	return definition && definition->reached;
}
