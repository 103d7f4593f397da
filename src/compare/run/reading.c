#include "compare/run/reading.h"

#include "compare/run/stored_types.h"

enum { FEW_FLIPS = 2, ELEMENTS_PER_FLIP = 16 };

struct reading reading_of(const struct run_pair *run, struct buffer_pair buffers,
			  const struct slack *slack)
{
	struct reading reading = { .sides = { &run->sides[BASE], &run->sides[HEAD] },
				   .buffers = buffers,
				   .slack = slack[buffers.sides[BASE]],
				   .is_update = run->plan.is_input[BASE][buffers.sides[BASE]] };
	enum dtype stored[SIDES];

	for (int side = 0; side < SIDES; side++) {
		reading.dtypes[side] = buffer_of(&reading, side)->dtype;
		stored[side] =
			run->stored[side] ? run->stored[side][buffers.sides[side]] : DTYPE_BYTES;
	}
	if (buffer_of(&reading, BASE)->size == buffer_of(&reading, HEAD)->size)
		stored_types_apply(stored, buffer_of(&reading, BASE)->size, reading.dtypes);
	return reading;
}

/* How many elements from `at` on hold the same seeded values on both sides. */
static uint64_t untouched(const struct reading *reading, uint64_t at)
{
	const struct instance *base = reading->sides[BASE], *head = reading->sides[HEAD];
	const size_t *buffers = reading->buffers.sides;
	size_t width = dtypes[reading->dtypes[BASE]].size;
	bool alike = reading->dtypes[BASE] == reading->dtypes[HEAD] &&
		     buffer_of(reading, BASE)->dtype == buffer_of(reading, HEAD)->dtype &&
		     base->seeds[buffers[BASE]].key == head->seeds[buffers[HEAD]].key;
	uint64_t size = alike ? instance_untouched(base, buffers[BASE], at * width) : 0;
	uint64_t on_head = size ? instance_untouched(head, buffers[HEAD], at * width) : 0;

	return MIN_OF(size, on_head) / width;
}

bool reading_may_be_flips(const struct compare_settings *settings, const struct reading *reading)
{
	return !reading_has_floats(reading) && !settings->rtol.given[DTYPE_F32] &&
	       !settings->atol.given[DTYPE_F32] &&
	       reading->tally.differing <= FEW_FLIPS + reading->tally.compared / ELEMENTS_PER_FLIP;
}

bool reading_take(const struct compare_settings *settings, struct reading *reading)
{
	char *pieces = xreallocarray(NULL, SIDES + 1, PIECE_SIZE),
	     *initial = pieces + (size_t)SIDES * PIECE_SIZE;
	struct stretch stretch = { .elements = { pieces, pieces + PIECE_SIZE },
				   .initial = initial,
				   .is_update = reading->is_update,
				   .slack = reading->slack };
	const struct instance *base = reading->sides[BASE];
	size_t widths[SIDES];
	bool ok = true, is_quiet = false; /* neither side wrote the last stretch */

	for (int side = 0; side < SIDES; side++) {
		stretch.dtypes[side] = reading->dtypes[side];
		widths[side] = dtypes[stretch.dtypes[side]].size;
		reading->lengths[side] = buffer_of(reading, side)->size / widths[side];
	}
	uint64_t length = MIN_OF(reading->lengths[BASE], reading->lengths[HEAD]);

	for (uint64_t at = 0; ok && at < length; at += stretch.count) {
		stretch.count = is_quiet ? untouched(reading, at) : 0;
		reading->tally.compared += stretch.count;
		if (stretch.count)
			continue;
		stretch.count = MIN_OF(length - at, STRETCH_ELEMENTS);
		for (int side = 0; ok && side < SIDES; side++)
			ok = instance_read(reading->sides[side], reading->buffers.sides[side],
					   at * widths[side], pieces + (size_t)side * PIECE_SIZE,
					   stretch.count * widths[side]);
		seed_fill(&base->seeds[reading->buffers.sides[BASE]],
			  buffer_of(reading, BASE)->dtype, base->outliers, at * widths[BASE],
			  initial, stretch.count * widths[BASE]);
		if (ok)
			elements_compare(&stretch, &settings->rtol, &settings->atol,
					 &reading->tally);
		is_quiet = ok && widths[BASE] == widths[HEAD] &&
			   memcmp(initial, pieces, stretch.count * widths[BASE]) == 0 &&
			   memcmp(initial, pieces + PIECE_SIZE, stretch.count * widths[BASE]) == 0;
	}
	free(pieces);
	reading->is_biased = elements_bias(&reading->tally) != 0;
	if (reading->tally.differing <= reading->slack.flips &&
	    reading->tally.widest <= reading->slack.flip_size &&
	    reading_may_be_flips(settings, reading))
		reading->tally.differing = 0;
	return ok;
}
