/* shortcuts.c - a pair is tried as a rename, then for equal PTX, and then built alone. */
#include "shortcut/shortcuts.h"

#include "base/map.h"
#include "shortcut/batch.h"
#include "shortcut/batch_ptx.h"
#include "shortcut/plain.h"

enum method { BY_RENAME, BY_PTX, METHODS };

/* Large enough to spread what a program costs whatever it holds, and small enough to share among
 * cores, or to lose to one broken member. They do not depend on --jobs, so neither does a report.
 */
static const struct {
	size_t members, bytes;
} batch_limits[METHODS] = { [BY_RENAME] = { 128, 512 << 10 }, [BY_PTX] = { 32, 48 << 10 } };

/* Fewer are quicker to build alone, since a batch is wasted on those whose PTX differs. */
enum { FEWEST_FOR_PTX = 3 };

struct pair {
	const struct kernel *sides[SIDES];
	struct layout layouts[SIDES];
	struct premises premises;
	enum method method;
	bool plain; /* head's kernel; see plain.h */
	struct wrappers wrappers;
	struct entry signature;
	bool *proven;
};

struct pairs {
	struct pair **items;
	size_t count, capacity;
};

struct shortcuts {
	struct builder *builder;
	struct arena arena;
	struct outline outlines[SIDES];
	struct premises premises;
	VEC(struct group *) groups;
	struct map groups_by_key;
	struct map signatures; /* by a kernel's identity */
};

/* Pairs that can share a batch. */
struct group {
	struct digest key;
	struct pairs pairs;
};

/* Beside BASE and HEAD; see wrappers.h. */
enum { WITNESS = SIDES, PROGRAMS };

struct batch {
	struct shortcuts *shortcuts;
	struct pair **pairs;
	size_t count;
	struct trial trials[PROGRAMS];
	const struct build *builds[PROGRAMS];
	size_t pending;
	bool failed;
};

struct shortcuts *shortcuts_new(struct builder *builder)
{
	struct shortcuts *shortcuts = xcalloc(1, sizeof *shortcuts);

	shortcuts->builder = builder;
	return shortcuts;
}

static void settle(struct shortcuts *shortcuts, struct pair *pair, bool proven)
{
	*pair->proven = proven;
	for (int side = 0; side < SIDES; side++)
		if (proven)
			map_keep_first(&shortcuts->signatures,
				       digest_span(&pair->sides[side]->identity), &pair->signature);
		else
			builder_want(shortcuts->builder, pair->sides[side]);
}

/* A conclusion is empty if the pair is to be built alone. Else it has a byte, and then the
 * parameters.
 */
static void conclude(struct shortcuts *shortcuts, struct pair *pair, bool proven)
{
	size_t size = proven ? 1 + pair->signature.param_count * sizeof(struct param) : 0;
	char *conclusion = xcalloc(1, size + 1);

	if (size > 1)
		memcpy(conclusion + 1, pair->signature.params, size - 1);
	builder_store_conclusion(shortcuts->builder, pair->sides,
				 (struct span){ conclusion, size });
	free(conclusion);
	settle(shortcuts, pair, proven);
}

static bool load_cached(struct shortcuts *shortcuts, struct pair *pair)
{
	struct span conclusion;

	if (!builder_load_conclusion(shortcuts->builder, pair->sides, &shortcuts->arena,
				     &conclusion))
		return false;
	if (conclusion.size) {
		pair->signature.params = (void *)arena_copy(&shortcuts->arena, conclusion.data + 1,
							    conclusion.size - 1);
		pair->signature.param_count = (conclusion.size - 1) / sizeof(struct param);
	}
	settle(shortcuts, pair, conclusion.size);
	return true;
}

static struct digest circumstances_of(const struct kernel *kernel)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_text(&hasher, kernel->arch);
	VEC_EACH (option, kernel->options)
		hasher_add_text(&hasher, *option);
	return hasher_finish(&hasher);
}

static bool could_be_proven(const struct kernel *const sides[SIDES])
{
	if (!outline_is_possible(sides[BASE]) || !outline_is_possible(sides[HEAD]))
		return false;
	struct digest base = circumstances_of(sides[BASE]), head = circumstances_of(sides[HEAD]);

	return digest_equal(&base, &head);
}

static bool study(struct shortcuts *shortcuts, struct pair *pair)
{
	struct premises *premises = &shortcuts->premises;

	for (int side = 0; side < SIDES; side++) {
		if (!outline_read(pair->sides[side], &shortcuts->outlines[side]))
			return false;
		pair->layouts[side] = shortcuts->outlines[side].layout;
	}
	pair->plain = plain_kernel(pair->sides[HEAD], &shortcuts->outlines[HEAD], &shortcuts->arena,
				   &pair->wrappers, &pair->signature);
	premises->count = 0;
	pair->method = rename_is_all(shortcuts->outlines, premises) ? BY_RENAME : BY_PTX;
	if (pair->method == BY_RENAME)
		pair->premises = (struct premises){ ARENA_COPY(&shortcuts->arena, premises->items,
							       premises->count),
						    premises->count, 0 };
	return true;
}

static struct group *group_of(struct shortcuts *shortcuts, const struct pair *pair)
{
	struct digest key = circumstances_of(pair->sides[HEAD]);
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_digest(&hasher, &key);
	hasher_add_number(&hasher, pair->method);
	hasher_add_number(&hasher, pair->plain);
	for (int side = 0; side < SIDES; side++)
		hasher_add_span(&hasher, pair->layouts[side].preamble);
	key = hasher_finish(&hasher);
	struct group *group = map_get(&shortcuts->groups_by_key, digest_span(&key));

	if (!group) {
		group = ARENA_NEW(&shortcuts->arena, struct group, 1);
		group->key = key;
		map_keep_first(&shortcuts->groups_by_key, digest_span(&group->key), group);
		ARENA_PUSH(&shortcuts->arena, shortcuts->groups, group);
	}
	return group;
}

void shortcuts_add(struct shortcuts *shortcuts, const struct kernel *const sides[SIDES],
		   bool *proven)
{
	struct pair *pair = ARENA_NEW(&shortcuts->arena, struct pair, 1);
	bool possible = could_be_proven(sides);

	*pair = (struct pair){ .sides = { sides[BASE], sides[HEAD] } };
	pair->proven = proven;
	if (possible && load_cached(shortcuts, pair))
		return;
	if (!possible || !study(shortcuts, pair)) {
		settle(shortcuts, pair, false);
		return;
	}
	struct group *group = group_of(shortcuts, pair);

	ARENA_PUSH(&shortcuts->arena, group->pairs, pair);
}

static void try_pairs(struct shortcuts *shortcuts, struct pair **pairs, size_t count);

/* NULL if the batch shows nothing. Free the result. */
static struct member_ptx *read_products(const struct batch *batch, enum side side)
{
	struct member_ptx *products = xcalloc(batch->count, sizeof *products);

	if (!batch->failed && batch_ptx_read(batch->builds[side]->ptx, &batch->shortcuts->arena,
					     products, batch->count))
		return products;
	free(products);
	return NULL;
}

static void judge_ptx(const struct batch *batch)
{
	struct member_ptx *base = read_products(batch, BASE), *head = read_products(batch, HEAD);

	for (size_t i = 0; i < batch->count; i++) {
		bool same = base && head && base[i].self_contained && head[i].self_contained &&
			    digest_equal(&base[i].digest, &head[i].digest);

		if (same)
			batch->pairs[i]->signature = head[i].signature;
		conclude(batch->shortcuts, batch->pairs[i], same);
	}
	free(base);
	free(head);
}

static void judge_renames(const struct batch *batch)
{
	if (batch->failed) {
		for (size_t i = 0; i < batch->count; i++) {
			batch->pairs[i]->method = BY_PTX;
			batch->pairs[i]->premises.count = 0;
		}
		try_pairs(batch->shortcuts, batch->pairs, batch->count);
		return;
	}
	bool plain = batch->pairs[0]->plain;
	struct member_ptx *head = plain ? NULL : read_products(batch, HEAD);

	for (size_t i = 0; i < batch->count; i++) {
		if (head)
			batch->pairs[i]->signature = head[i].signature;
		conclude(batch->shortcuts, batch->pairs[i],
			 plain || (head && head[i].self_contained));
	}
	free(head);
}

static void take_build(void *context, const struct build *build)
{
	struct batch *batch = context;

	batch->builds[build->trial - batch->trials] = build;
	batch->failed |= build->status != BUILD_OK;
	if (--batch->pending)
		return;
	if (batch->pairs[0]->method == BY_RENAME)
		judge_renames(batch);
	else
		judge_ptx(batch);
}

static void try_program(struct batch *batch, size_t which, const struct kernel *program,
			enum build_depth depth)
{
	batch->trials[which] = (struct trial){ program, depth, which == WITNESS ? 0 : batch->count,
					       take_build, batch };
	batch->pending++;
	builder_try(batch->shortcuts->builder, &batch->trials[which]);
}

static void try_side(struct batch *batch, enum side side, enum build_depth depth)
{
	struct member *members = xcalloc(batch->count, sizeof *members);
	struct arena *arena = &batch->shortcuts->arena;
	const struct pair *first = batch->pairs[0];

	for (size_t i = 0; i < batch->count; i++) {
		const struct pair *pair = batch->pairs[i];

		members[i] =
			(struct member){ pair->sides[side], pair->layouts[side], pair->premises };
	}
	try_program(batch, side, batch_write(members, batch->count, arena), depth);
	if (side == HEAD && first->plain && first->wrappers.count)
		try_program(batch, WITNESS, batch_write_witness(members, &first->wrappers, arena),
			    TO_CUBIN);
	free(members);
}

/* Head goes as far as it takes to show that it builds, since "the same" must not hide that neither
 * side does. */
static void try_batch(struct shortcuts *shortcuts, struct pair **pairs, size_t count)
{
	struct batch *batch = ARENA_NEW(&shortcuts->arena, struct batch, 1);
	bool by_ptx = pairs[0]->method == BY_PTX;

	*batch = (struct batch){ .shortcuts = shortcuts, .pairs = pairs, .count = count };
	if (by_ptx)
		try_side(batch, BASE, TO_PTX);
	try_side(batch, HEAD, !pairs[0]->plain ? TO_CUBIN : by_ptx ? TO_PTX : TO_SYNTAX);
}

static size_t batch_size(struct pair *const *pairs, size_t count)
{
	/* Only the front end is quick enough for a rename's large batches. */
	enum method limits = pairs[0]->plain ? pairs[0]->method : BY_PTX;
	size_t size = 1, bytes = pairs[0]->layouts[HEAD].kernel.size;

	while (size < MIN_OF(count, batch_limits[limits].members) &&
	       (bytes += pairs[size]->layouts[HEAD].kernel.size) <= batch_limits[limits].bytes)
		size++;
	return size;
}

static void try_pairs(struct shortcuts *shortcuts, struct pair **pairs, size_t count)
{
	for (size_t size; count; pairs += size, count -= size) {
		size = batch_size(pairs, count);
		if (pairs[0]->method == BY_RENAME || size >= FEWEST_FOR_PTX)
			try_batch(shortcuts, pairs, size);
		else
			for (size_t i = 0; i < size; i++)
				conclude(shortcuts, pairs[i], false);
	}
}

bool shortcuts_run(struct shortcuts *shortcuts, struct error *error)
{
	VEC_EACH (group, shortcuts->groups)
		try_pairs(shortcuts, (*group)->pairs.items, (*group)->pairs.count);
	return builder_run(shortcuts->builder, IN_BEST_ORDER, error);
}

const struct entry *shortcuts_signature(const struct shortcuts *shortcuts,
					const struct kernel *kernel)
{
	return map_get(&shortcuts->signatures, digest_span(&kernel->identity));
}

void shortcuts_free(struct shortcuts *shortcuts)
{
	for (int side = 0; side < SIDES; side++)
		VEC_RELEASE(shortcuts->outlines[side].lexemes);
	VEC_RELEASE(shortcuts->premises);
	map_release(&shortcuts->groups_by_key);
	map_release(&shortcuts->signatures);
	arena_release(&shortcuts->arena);
	free(shortcuts);
}
