/* Names are read as pytest writes them: "folder/file::test[parameters]". Each part may be absent.
 */
#include "compare/pairs/renames.h"

#include "base/text.h"
#include "compare/graph/similarity.h"
#include "compare/graph/wiring.h"
#include "compare/pairs/findings.h"
#include "compare/pairs/unstable.h"

#define SIMILAR_ENOUGH 0.5
/* Past so many candidates, only the next ones are tried, so that the time stays linear. */
enum { MOST_CANDIDATES = 32, MOST_KERNELS = 8, MOST_LISTED = 5 };

enum trait {
	FILE_PATH = 1 << 0, /* for base, where its first test that moved went */
	FILE_NAME = 1 << 1,
	TEST = 1 << 2, /* with its classes and parameters */
	FUNCTION = 1 << 3,
	PARAMETERS = 1 << 4,
	CODE = 1 << 5,
	SHAPES = 1 << 6,
	OUTPUTS = 1 << 7,
};

/* What two schedules must share to pair, the strongest claim first. A guess needs similar kernels
 * too, and equal parameters, since other parameters may well give other kernels. */
static const struct claim {
	unsigned traits;
	bool is_guess;
} claims[] = {
	{ FILE_NAME | TEST | CODE, false },
	{ FILE_NAME | TEST, false },
	{ TEST | CODE, false },
	{ FILE_PATH | TEST, false },
	{ FILE_PATH | FUNCTION | CODE, false },
	{ FILE_PATH | FUNCTION | SHAPES, true },
	{ TEST | SHAPES, true },
	{ FILE_PATH | PARAMETERS | CODE, false },
	{ CODE, false },
	{ FUNCTION | OUTPUTS, true },
	{ FILE_PATH | PARAMETERS | SHAPES, true },
	{ PARAMETERS | SHAPES, true },
	{ FILE_PATH | PARAMETERS | OUTPUTS, true },
};

struct name_parts {
	struct span path, file, test, function, parameters;
};

struct candidate {
	const struct schedule *schedule;
	const struct schedule **partner;
	struct name_parts name;
	uint64_t code, shapes, outputs;
	bool has_own_kernel;              /* one that the other side lacks altogether */
	const struct schedule *lookalike; /* of base: it would have paired, but is another test */
	struct candidate *next;           /* of base, with the same key */
};

struct finder {
	VEC(struct candidate) sides[SIDES];
	struct map moves; /* a file of base -> a candidate of head that came from it */
	struct similarity similarity;
};

static struct name_parts split_name(const char *name)
{
	size_t stem = strcspn(name, "[");
	const char *colons = memmem(name, stem, "::", 2);
	const char *test = colons ? colons + 2 : name, *end = colons ? colons : name;
	const char *slash = memrchr(name, '/', (size_t)(end - name));
	const char *file = slash ? slash + 1 : name, *colon = memrchr(name, ':', stem);

	return (struct name_parts){ { name, (size_t)(end - name) },
				    { file, (size_t)(end - file) },
				    span_of(test),
				    span_of(colon ? colon + 1 : name),
				    span_of(name + stem) };
}

static struct candidate describe(const struct schedule *schedule, const struct map *other_kernels)
{
	struct candidate candidate = { .schedule = schedule, .name = split_name(schedule->name) };

	/* Sums, since independent launches may change places. */
	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		candidate.shapes += op_shape(op);
		candidate.code += hash_mix(op_shape(op), op_source_key(op));
		candidate.has_own_kernel |=
			op->kernel && !map_get(other_kernels, digest_span(&op->kernel->identity));
	}
	for (size_t i = 0; i < schedule->gap_count; i++)
		candidate.code += hash_span(span_of(schedule->gaps[i].what));
	for (size_t i = 0; i < schedule->buffer_count; i++)
		if (schedule->buffers[i].output)
			candidate.outputs +=
				hash_mix(schedule->buffers[i].size, schedule->buffers[i].dtype);
	return candidate;
}

static uint64_t claim_key(const struct finder *finder, enum side side,
			  const struct candidate *candidate, unsigned traits)
{
	const struct name_parts *name = &candidate->name;
	const struct candidate *moved = side == BASE ? map_get(&finder->moves, name->path) : NULL;
	const uint64_t values[] = { hash_span(moved ? moved->name.path : name->path),
				    hash_span(name->file),
				    hash_span(name->test),
				    hash_span(name->function),
				    hash_span(name->parameters),
				    candidate->code,
				    candidate->shapes,
				    candidate->outputs };
	uint64_t key = 0;

	for (size_t i = 0; i < COUNT_OF(values); i++)
		key = hash_mix(key, traits & 1U << i ? values[i] : 0);
	return key;
}

static size_t last_kernels(const struct schedule *schedule, const struct kernel **kernels)
{
	size_t count = 0;

	for (size_t i = schedule->op_count; i-- && count < MOST_KERNELS;)
		if (schedule->ops[i].kernel)
			kernels[count++] = schedule->ops[i].kernel;
	return count;
}

/* 0 if they should not pair. Where both captures have the kernels of both, none was edited. */
static double resemblance(struct finder *finder, const struct candidate *base,
			  const struct candidate *head)
{
	const struct kernel *kernels[SIDES][MOST_KERNELS] = { 0 };
	size_t count = MIN_OF(last_kernels(base->schedule, kernels[BASE]),
			      last_kernels(head->schedule, kernels[HEAD])),
	       prefix = 0;
	double sum = 0;

	if (!base->has_own_kernel && !head->has_own_kernel && base->code != head->code)
		return 0;
	for (size_t i = 0; i < count; i++)
		sum += similarity_of(&finder->similarity, kernels[BASE][i], kernels[HEAD][i]);
	if (!count || sum < SIMILAR_ENOUGH * (double)count)
		return 0;
	struct span a = base->name.function, b = head->name.function;

	while (prefix < MIN_OF(a.size, b.size) && a.data[prefix] == b.data[prefix])
		prefix++;
	return sum / (double)count + (double)prefix / (double)(1 + MIN_OF(a.size, b.size));
}

/* Whether someone edited the Python or C++ of a kernel that both launch. */
static bool share_an_edited_kernel(const struct schedule *base, const struct schedule *head)
{
	const struct kernel *before[MOST_KERNELS], *after[MOST_KERNELS];
	size_t counts[SIDES] = { last_kernels(base, before), last_kernels(head, after) };

	for (size_t i = 0; i < counts[BASE]; i++)
		for (size_t j = 0; j < counts[HEAD]; j++)
			if (before[i]->lines.size && text_equal(before[i]->name, after[j]->name) &&
			    !span_equal(before[i]->lines, after[j]->lines))
				return true;
	return false;
}

/* The kernels of `a + b` and `a * b` are as alike as those before and after a wrong edit. Only the
 * tests' own code tells the two cases apart. */
static bool is_another_test(const struct candidate *base, const struct candidate *head)
{
	const struct schedule *a = base->schedule, *b = head->schedule;

	return !span_equal(base->name.function, head->name.function) && a->body && b->body &&
	       !text_equal(a->body, b->body) && !share_an_edited_kernel(a, b);
}

static struct candidate *choose(struct finder *finder, struct candidate *first,
				struct candidate *head, bool is_guess)
{
	struct candidate *best = NULL;
	double best_score = 0;

	if (!is_guess)
		return first;
	for (size_t tried = 0; first && tried < MOST_CANDIDATES; first = first->next, tried++) {
		double score = *first->partner ? 0 : resemblance(finder, first, head);

		if (score > 0 && is_another_test(first, head)) {
			head->lookalike = head->lookalike ? head->lookalike : first->schedule;
		} else if (score > best_score) {
			best = first;
			best_score = score;
		}
	}
	return best;
}

/* A test that was not run, or that runs by chance, is absent without having been renamed. */
static bool may_claim(const struct candidate *candidate, const struct claim *claim, bool whole)
{
	return !*candidate->partner &&
	       (claim->traits & TEST || (whole && !unstable_reason(candidate->schedule)));
}

static void pair_by_claim(struct finder *finder, const struct claim *claim, bool whole)
{
	uint64_t *keys = xcalloc(finder->sides[BASE].count, sizeof *keys);
	struct map firsts = { 0 };

	for (size_t i = finder->sides[BASE].count; i--;) {
		struct candidate *base = &finder->sides[BASE].items[i];

		if (!may_claim(base, claim, whole))
			continue;
		keys[i] = claim_key(finder, BASE, base, claim->traits);
		void **slot = map_slot(&firsts, (struct span){ (char *)&keys[i], sizeof *keys });

		base->next = *slot;
		*slot = base;
	}
	VEC_EACH (head, finder->sides[HEAD]) {
		if (!may_claim(head, claim, whole))
			continue;
		uint64_t key = claim_key(finder, HEAD, head, claim->traits);
		struct span bytes = { (char *)&key, sizeof key };
		struct candidate *first = map_get(&firsts, bytes);

		while (first && *first->partner)
			*map_slot(&firsts, bytes) = first = first->next;
		struct candidate *base = choose(finder, first, head, claim->is_guess);

		if (!base)
			continue;
		*base->partner = head->schedule;
		*head->partner = base->schedule;
		if (claim->traits & TEST)
			map_keep_first(&finder->moves, base->name.path, head);
	}
	map_release(&firsts);
	free(keys);
}

static void note_replaced(struct comparison *comparison, const struct finder *finder,
			  const struct schedule *const *partners_of_base)
{
	const struct schedule *all = comparison->sides[BASE]->schedules.items;
	const struct candidate *example = NULL;
	size_t count = 0;

	VEC_EACH (head, finder->sides[HEAD])
		if (!*head->partner && head->lookalike &&
		    !partners_of_base[head->lookalike - all] && !count++)
			example = head;
	if (example)
		outcome_note(
			comparison->outcome, true,
			"%s is taken for a new test, and is not compared with the removed %s: their kernels are alike, but the tests' code differs%s. If it is the same test, rename it in a change of its own.",
			example->schedule->name, example->lookalike->name,
			count > 1
				? arena_printf(&comparison->arena, " (%zu schedules in all)", count)
				: "");
}

void renames_find(struct comparison *comparison, const struct map known[SIDES],
		  const struct schedule **partners[SIDES])
{
	struct finder finder = { 0 };

	for (int side = 0; side < SIDES && (side == BASE || finder.sides[BASE].count); side++) {
		for (size_t i = 0; i < comparison->sides[side]->schedules.count; i++) {
			const struct schedule *schedule =
				&comparison->sides[side]->schedules.items[i];

			if (partners[side][i] || schedule->search)
				continue;
			struct candidate candidate = describe(schedule, &known[!side]);

			candidate.partner = &partners[side][i];
			VEC_PUSH(finder.sides[side], candidate);
		}
	}
	for (size_t i = 0; finder.sides[HEAD].count && i < COUNT_OF(claims); i++)
		pair_by_claim(&finder, &claims[i], comparison_head_is_whole(comparison));
	note_replaced(comparison, &finder, partners[BASE]);
	VEC_RELEASE(finder.sides[BASE]);
	VEC_RELEASE(finder.sides[HEAD]);
	map_release(&finder.moves);
	similarity_release(&finder.similarity);
}

/* Schedules whose names changed in the same way. */
struct rename {
	const struct schedule *first[SIDES];
	const char *parts[SIDES]; /* of the names, that changed */
	size_t count;
	struct strbuf list;
};

static const char *changed_part(const char *name, const char *other, struct arena *arena)
{
	struct name_parts own = split_name(name), theirs = split_name(other);
	size_t size = strlen(name);

	if (own.path.size && theirs.path.size && span_equal(own.test, theirs.test))
		size = own.path.size;
	else if (span_equal(own.parameters, theirs.parameters))
		size -= own.parameters.size;
	return arena_copy(arena, name, size);
}

static void report_rename(struct outcome *outcome, struct rename *rename)
{
	const struct schedule *head = rename->first[HEAD];
	struct finding *finding =
		rename->count == 1 ? outcome_add(outcome, FINDING_ADDED, head->name,
						 "renamed from %s", rename->first[BASE]->name)
				   : outcome_add(outcome, FINDING_ADDED, rename->parts[HEAD],
						 "renamed from %s, with %zu schedules",
						 rename->parts[BASE], rename->count);

	schedule_finding(outcome, head, finding)->renamed = true;
	if (rename->count > MOST_LISTED)
		strbuf_printf(&rename->list, "(%zu more)\n", rename->count - MOST_LISTED);
	if (rename->count > 1)
		finding->detail = strbuf_move_to(&rename->list, &outcome->arena);
	strbuf_release(&rename->list);
}

void renames_report(struct comparison *comparison, const struct schedule *const *partners_of_head)
{
	struct arena *arena = &comparison->arena;
	VEC(struct rename *) renames = { 0 };
	struct map by_parts = { 0 };

	for (size_t i = 0; i < comparison->sides[HEAD]->schedules.count; i++) {
		const struct schedule *head = &comparison->sides[HEAD]->schedules.items[i],
				      *base = partners_of_head[i];

		if (!base || text_equal(base->name, head->name))
			continue;
		struct rename fresh = { .first = { base, head },
					.parts = { changed_part(base->name, head->name, arena),
						   changed_part(head->name, base->name, arena) },
					.list = STRBUF_INIT };
		void **slot =
			map_slot(&by_parts, span_of(arena_printf(arena, "%s\n%s", fresh.parts[BASE],
								 fresh.parts[HEAD])));

		if (!*slot)
			VEC_PUSH(renames, *slot = ARENA_COPY(arena, &fresh, 1));
		struct rename *rename = *slot;

		if (rename->count++ < MOST_LISTED)
			strbuf_printf(&rename->list, "%s\n", head->name);
	}
	VEC_EACH (rename, renames)
		report_rename(comparison->outcome, *rename);
	VEC_RELEASE(renames);
	map_release(&by_parts);
}
