#include "compare/run/uploads.h"

#include "compare/pairs/inputs.h"

struct choice {
	bool *buffers; /* of head */
	size_t count;
	bool all_floats;
};

static const struct buffer *partner_of(const struct pairing *pairing, size_t head)
{
	size_t base = pairing->buffers[HEAD][head];

	return base == UNPAIRED ? NULL : &pairing->sides[BASE]->buffers[base];
}

static struct choice choose(const struct run_pair *run, bool only_rearranged, struct arena *arena)
{
	const struct pairing *pairing = &run->pair->pairing;
	const struct schedule *head = pairing->sides[HEAD];
	struct choice choice = { ARENA_NEW(arena, bool, head->buffer_count), 0, true };

	for (size_t i = 0; i < head->buffer_count; i++) {
		const struct buffer *before = partner_of(pairing, i), *after = &head->buffers[i];

		if (!before || !before->contents.data || !after->contents.data ||
		    !run->plan.is_input[HEAD][i] || span_equal(before->contents, after->contents) ||
		    (only_rearranged && !inputs_are_rearranged(before, after)))
			continue;
		choice.buffers[i] = true;
		choice.count++;
		choice.all_floats &= dtypes[after->dtype].class == CLASS_FLOAT;
	}
	return choice;
}

/* Head's buffer; NULL if the host is not known to have given any other values. */
static const struct buffer *first_with_other_values(const struct run_pair *run)
{
	const struct pairing *pairing = &run->pair->pairing;

	for (size_t i = 0; i < pairing->sides[HEAD]->buffer_count; i++) {
		const struct buffer *before = partner_of(pairing, i),
				    *after = &pairing->sides[HEAD]->buffers[i];

		if (before && run->plan.is_input[HEAD][i] &&
		    inputs_are_known_to_differ(before, after))
			return after;
	}
	return NULL;
}

static bool tells_more(const struct run_pair *again, const struct choice *choice,
		       bool only_rearranged)
{
	/* Unrelated inputs may give the same few bits, such as "all are finite", by chance. */
	if (again->end == RUN_PAIR_SAME || again->end == RUN_PAIR_EDGE)
		return only_rearranged || again->results_vary;
	/* Integers may be a random permutation, but floats are not the same ones by chance. */
	return only_rearranged && choice->all_floats && again->end == RUN_PAIR_DIFFERS;
}

bool uploads_retry(struct run_pair *run, struct schedule_pair *pair, struct arena *arena,
		   struct error *error)
{
	size_t tried = 0;

	if (!run->launched || !pair->pairing.sides[BASE] ||
	    !(run->end == RUN_PAIR_DIFFERS || run->end == RUN_PAIR_BROKEN ||
	      (run->end == RUN_PAIR_UNCLEAR && (run->plan.inconclusive || !run->completed))))
		return true;
	for (int only_rearranged = 1; only_rearranged >= 0; only_rearranged--) {
		struct choice choice = choose(run, only_rearranged, arena);
		struct run_pair again = { .pair = pair,
					  .settings = run->settings,
					  .builder = run->builder,
					  .device = run->device };
		const bool *before = pair->own_uploads;

		if (choice.count == tried)
			continue;
		tried = choice.count;
		pair->own_uploads = choice.buffers;
		bool ok = run_pair_launch(&again, error),
		     better = ok && tells_more(&again, &choice, only_rearranged);

		run_pair_release(better ? run : &again);
		if (better)
			*run = again;
		else
			pair->own_uploads = before;
		if (!ok || run->end == RUN_PAIR_SAME || run->end == RUN_PAIR_EDGE)
			return ok;
	}
	const struct buffer *other = first_with_other_values(run);

	if (other && run->end == RUN_PAIR_DIFFERS)
		run->message = arena_printf(
			&run->arena,
			pair->own_uploads
				? "%s; each side ran from its own upload of '%s'"
				: "%s; both ran from base's '%s', although head uploads other values",
			run->message, buffer_label(other));
	return true;
}
