#include "compare/graph/result_match.h"

#include "compare/graph/similarity.h"

/* Of one group, that a result is set beside: a long test must not take quadratic time. */
enum { MOST_CANDIDATES = 64 };

/* What two results must share to pair, the strongest claim first. */
enum claim {
	CLAIM_PLACE_AND_CODE,
	CLAIM_CODE_AND_DATA,
	CLAIM_CODE,
	CLAIM_FRESH_CODE,
	CLAIM_GAP_AND_DATA,
	CLAIM_GAP,
	CLAIM_GAP_AND_SIZES,
	CLAIM_COUNT
};

/* Results of one key, in their order. */
struct group {
	struct result **items;
	size_t count;
};

struct matching {
	struct results *sides;
	bool as_many; /* the test neither gained nor lost a result */
	struct similarity similarity;
};

static int read_order(const void *left, const void *right)
{
	unsigned long a = buffer_host_ordinal(((const struct result *)left)->buffer),
		      b = buffer_host_ordinal(((const struct result *)right)->buffer);

	return (a > b) - (a < b);
}

struct results results_list(const struct schedule *schedule, struct value **values)
{
	struct results results = { 0 };

	for (size_t i = 0; i < schedule->buffer_count; i++)
		if (buffer_host_role(&schedule->buffers[i]) == HOST_RESULT)
			VEC_PUSH(results, (struct result){ .buffer = &schedule->buffers[i],
							   .value = values[i] });
	VEC_SORT(results, read_order);
	return results;
}

static uint64_t claim_key(const struct result *result, size_t place, enum claim claim)
{
	const struct value *value = result->value;
	uint64_t type = hash_mix(result->buffer->size, result->buffer->dtype);
	uint64_t gap = hash_mix(type, result->gap);
	const uint64_t keys[CLAIM_COUNT] = {
		[CLAIM_PLACE_AND_CODE] = hash_mix(value->code, place),
		[CLAIM_CODE_AND_DATA] = hash_mix(value->code, value->data),
		[CLAIM_CODE] = value->code,
		[CLAIM_FRESH_CODE] = value->code_fresh,
		[CLAIM_GAP_AND_DATA] = hash_mix(gap, value->input_contents),
		[CLAIM_GAP] = result->gap,
		[CLAIM_GAP_AND_SIZES] = hash_mix(gap, value->input_sizes),
	};

	return keys[claim];
}

/* Whether another case advanced the state that one of them starts from, such as a random counter.
 * Where no result came, went or moved, a further update is the kernels' own doing. */
static bool state_differs(const struct matching *matching, const struct result *base,
			  const struct result *head)
{
	return base->value->updates != head->value->updates &&
	       (!matching->as_many ||
		base - matching->sides[BASE].items != head - matching->sides[HEAD].items);
}

static void link_results(const struct matching *matching, struct result *base, struct result *head,
			 bool ambiguous)
{
	base->partner = head;
	head->partner = base;
	base->withheld = head->withheld = ambiguous || state_differs(matching, base, head);
}

/* The most similar candidate. Tests that draw their data from one stream hand a case's inputs on
 * to a new case before it, so there is none if one with the same inputs precedes one as similar. */
static struct result *closest(struct matching *matching, const struct result *base,
			      struct group candidates)
{
	const struct value *own = base->value;
	struct result *best[2] = { NULL, NULL }; /* with other inputs, and with the same */
	double scores[2] = { -1, -1 };

	for (size_t i = 0; i < MIN_OF(candidates.count, MOST_CANDIDATES); i++) {
		const struct value *other = candidates.items[i]->value;
		bool same = own->input_contents == other->input_contents;
		double score =
			own->kernel && other->kernel
				? similarity_of(&matching->similarity, own->kernel, other->kernel)
				: 0;

		if (!candidates.items[i]->partner && score > scores[same]) {
			scores[same] = score;
			best[same] = candidates.items[i];
		}
	}
	if (best[0] && best[1] && best[1] < best[0] && scores[0] >= scores[1] &&
	    best[0]->value->shapes == own->shapes)
		return NULL;
	return best[1] ? best[1] : best[0];
}

/* Each result of the smaller group chooses among the larger. */
static void pair_closest(struct matching *matching, const struct group groups[SIDES])
{
	enum side few = groups[BASE].count < groups[HEAD].count ? BASE : HEAD;
	struct group many = groups[!few];

	for (size_t i = 0; i < groups[few].count; i++) {
		for (; many.count && many.items[0]->partner; many.count--)
			many.items++;
		struct result *partner = closest(matching, groups[few].items[i], many);

		if (partner)
			link_results(matching, few == BASE ? groups[few].items[i] : partner,
				     few == BASE ? partner : groups[few].items[i], false);
	}
}

static void pair_groups(struct matching *matching, const struct group groups[SIDES],
			enum claim claim)
{
	bool even = groups[BASE].count == groups[HEAD].count;

	if (!even && claim == CLAIM_GAP_AND_SIZES)
		pair_closest(matching, groups);
	if (!even && claim >= CLAIM_GAP_AND_DATA)
		return;
	for (size_t i = 0; i < MIN_OF(groups[BASE].count, groups[HEAD].count); i++) {
		struct result *base = groups[BASE].items[i], *head = groups[HEAD].items[i];

		/* Among equal computations on unknown data, the new one cannot be told. */
		if (claim != CLAIM_FRESH_CODE || state_differs(matching, base, head))
			link_results(matching, base, head,
				     claim == CLAIM_CODE && !even && !matching->as_many);
	}
}

static int key_order(const void *left, const void *right)
{
	const struct result *a = *(struct result *const *)left, *b = *(struct result *const *)right;

	return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a > b) - (a < b);
}

static struct group take_group(struct group *rest, uint64_t key)
{
	struct group group = { rest->items, 0 };

	for (; rest->count && rest->items[0]->key == key; rest->count--, rest->items++)
		group.count++;
	return group;
}

/* A gap is a run of unpaired results. It is numbered after head's result before it. */
static struct group list_unpaired(struct matching *matching, enum side side, enum claim claim)
{
	struct results *results = &matching->sides[side];
	struct group list = { xcalloc(results->count, sizeof(struct result *)), 0 };
	size_t gap = 0;

	for (size_t i = 0; i < results->count; i++) {
		struct result *result = &results->items[i];

		if (result->partner) {
			gap = 1 + (size_t)((side == HEAD ? result : result->partner) -
					   matching->sides[HEAD].items);
			continue;
		}
		result->gap = claim <= CLAIM_GAP_AND_DATA ? gap : result->gap;
		result->key = claim_key(result, i, claim);
		list.items[list.count++] = result;
	}
	qsort(list.items, list.count, sizeof(struct result *), key_order);
	return list;
}

static void pair_by_claim(struct matching *matching, enum claim claim)
{
	struct group lists[SIDES] = { list_unpaired(matching, BASE, claim),
				      list_unpaired(matching, HEAD, claim) };
	struct group rest[SIDES] = { lists[BASE], lists[HEAD] };

	while (rest[BASE].count && rest[HEAD].count) {
		uint64_t key = MIN_OF(rest[BASE].items[0]->key, rest[HEAD].items[0]->key);
		struct group groups[SIDES] = { take_group(&rest[BASE], key),
					       take_group(&rest[HEAD], key) };

		pair_groups(matching, groups, claim);
	}
	free(lists[BASE].items);
	free(lists[HEAD].items);
}

void results_match(struct results sides[SIDES])
{
	struct matching matching = { .sides = sides,
				     .as_many = sides[BASE].count == sides[HEAD].count };

	for (enum claim claim = 0; claim < CLAIM_COUNT; claim++) {
		bool needs_as_many = claim == CLAIM_PLACE_AND_CODE || claim == CLAIM_GAP_AND_DATA;

		if (matching.as_many || !needs_as_many)
			pair_by_claim(&matching, claim);
	}
	similarity_release(&matching.similarity);
}
