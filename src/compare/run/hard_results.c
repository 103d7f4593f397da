#include "compare/run/hard_results.h"

#include <float.h>
#include <math.h>

#include "compare/run/stored_types.h"
#include "compile/arguments.h"

enum { PIECE_ELEMENTS = PIECE_SIZE / sizeof(uint64_t), ROUNDINGS = 8, SATURATED = 4 };
/* A value this many times those that differ is taken for a mask, such as -1e30. */
#define MASK_FACTOR 1e3
/* The order of a sum decides which terms underflow, and a GPU's atomics flush denormals. */
#define FLUSHED_SUM 1e-30
#define FLUSHED_F16_SUM 0x1p-14
/* Where base has 0 for tiny inputs, head may keep up to this share of an ordinary result. */
#define UNDERFLOW_SHARE 1e-3

struct piece {
	const struct result_buffer *buffer;
	enum dtype dtypes[SIDES];
	char *elements[SIDES], *initial;
	uint64_t start;
	size_t count;
};

/* The tally of all differences, and of those that base's breakdown would not excuse. */
struct tally {
	struct deviation all, spoilt;
	unsigned traits;
	bool combines;
};

static double value_at(const struct piece *piece, enum side side, size_t i)
{
	return dtype_to_double(piece->dtypes[side],
			       dtype_load(piece->dtypes[side], piece->elements[side], i));
}

/* What an element's error is measured against: its change, if it is updated in place. */
static double size_at(const struct piece *piece, size_t i)
{
	enum dtype dtype = piece->dtypes[BASE];
	double base = value_at(piece, BASE, i),
	       change = fabs(base - dtype_to_double(dtype, dtype_load(dtype, piece->initial, i)));

	return change == 0 || (piece->buffer->is_update && change < fabs(base)) ? change
										: fabs(base);
}

static double mean_size(const struct piece *piece)
{
	double differing = 0, sum = 0, count = 0;

	for (size_t i = 0; i < piece->count; i++) {
		double base = value_at(piece, BASE, i);

		if (isfinite(base) && base != value_at(piece, HEAD, i))
			differing += (fabs(base) - differing) / ++count;
	}
	double ceiling = MASK_FACTOR * fmax(differing, 1);

	count = 0;
	for (size_t i = 0; i < piece->count; i++) {
		double size = size_at(piece, i);

		if (size > 0 && size <= ceiling)
			sum += (size - sum) / ++count;
	}
	return sum;
}

static enum dtype loosest(const enum dtype types[SIDES])
{
	return dtypes[types[HEAD]].rtol > dtypes[types[BASE]].rtol ? types[HEAD] : types[BASE];
}

static double step_size(enum dtype dtype, double value)
{
	return fmax(ldexp(fabs(value), -dtypes[dtype].fraction_bits), dtype_to_double(dtype, 1));
}

/* A result at the very end of a type's range may round to infinity on one side alone. */
static double clamped(enum dtype dtype, double value)
{
	return isinf(value)
		       ? copysign(dtype_to_double(dtype, dtype_from_double(dtype, INFINITY) - 1),
				  value)
		       : value;
}

static void count_difference(struct deviation *deviation, struct difference difference)
{
	deviation->over += difference.excess > 1;
	deviation->far_over += difference.excess > FAR;
	if (difference.excess > deviation->worst.excess)
		deviation->worst = difference;
}

static double excess_at(const struct piece *piece, size_t i, double least_size, double least_error)
{
	enum dtype dtype = loosest(piece->dtypes);
	double base = value_at(piece, BASE, i), head = value_at(piece, HEAD, i);
	double tolerance = piece->buffer->tolerance;

	if (dtypes[dtype].class != CLASS_FLOAT)
		return piece->dtypes[BASE] != piece->dtypes[HEAD] && base == head ? 0 : INFINITY;
	if (base == head || (isnan(base) && isnan(head)))
		return 0;
	if (isnan(base) || isnan(head) || tolerance == 0)
		return INFINITY;
	double from = clamped(dtype, base), error = fabs(clamped(dtype, head) - from);
	double excess = error / (tolerance * fmax(fmin(size_at(piece, i), fabs(from)), least_size) +
				 ROUNDINGS * step_size(dtype, from) + least_error);

	return excess > 1 && (isinf(base) || isinf(head)) ? INFINITY : excess;
}

/* Whether base stops short of an infinity by design, and not by a rounding. */
static bool base_saturates(const struct piece *piece)
{
	size_t count = 0;

	for (size_t i = 0; i < piece->count; i++) {
		if (isinf(value_at(piece, BASE, i)))
			return false;
		count += isfinite(value_at(piece, BASE, i)) && isinf(value_at(piece, HEAD, i));
	}
	return count >= SATURATED;
}

/* Whether an infinite input spoils base's results around it, as in a sum, instead of being a mask.
 * Which of those come out as NaN then depends on the form of the sum. */
static bool infinities_spread(const struct piece *piece, unsigned traits)
{
	size_t spoilt = 0, infinite_in_16 = traits & ROUND_MASKED ? 5 : 1;

	for (size_t i = 0; i < piece->count; i++)
		spoilt += !isfinite(value_at(piece, BASE, i));
	return 16 * spoilt > (infinite_in_16 + 2) * piece->count;
}

static void compare_piece(const struct piece *piece, struct tally *tally)
{
	unsigned traits = tally->traits;
	bool is_float = dtypes[loosest(piece->dtypes)].class == CLASS_FLOAT;
	double least_size = fmax(is_float ? mean_size(piece) : 0,
				 traits & ROUND_TINY ? 0 : piece->buffer->ordinary_size);
	double flushed = loosest(piece->dtypes) == DTYPE_F16 ? FLUSHED_F16_SUM : FLUSHED_SUM;
	bool nan_for_infinity =
		tally->combines && traits & ROUND_INFINITE && infinities_spread(piece, traits);
	bool saturates = is_float && base_saturates(piece);

	for (size_t i = 0; i < piece->count; i++) {
		struct difference difference = { .buffer = piece->buffer,
						 .index = piece->start + i };

		for (int side = 0; side < SIDES; side++)
			difference.bits[side] =
				dtype_load(piece->dtypes[side], piece->elements[side], i);
		if (difference.bits[BASE] == difference.bits[HEAD] &&
		    piece->dtypes[BASE] == piece->dtypes[HEAD])
			continue;
		double base = value_at(piece, BASE, i), head = value_at(piece, HEAD, i);

		difference.excess =
			saturates && isinf(head)
				? INFINITY
				: excess_at(piece, i, least_size, tally->combines ? flushed : 0);
		if (isnan(base) ? !(traits & ROUND_NAN)
				: isinf(base) && !(traits & ROUND_INFINITE)) {
			tally->all.base_broke_down |= isfinite(head) && difference.excess > 1;
			continue;
		}
		if (nan_for_infinity && isinf(base) && isnan(head))
			continue;
		if (traits & ROUND_TINY && base == 0 &&
		    fabs(head) < UNDERFLOW_SHARE * piece->buffer->ordinary_size)
			continue;
		count_difference(&tally->all, difference);
		if (!isfinite(head))
			count_difference(&tally->spoilt, difference);
	}
}

static bool read_piece(struct piece *piece, const struct instance *base,
		       const struct instance *other, enum side side)
{
	const struct result_buffer *buffer = piece->buffer;
	size_t widths[SIDES] = { dtypes[piece->dtypes[BASE]].size,
				 dtypes[piece->dtypes[HEAD]].size };

	piece->count = MIN_OF(buffer->count - piece->start, PIECE_ELEMENTS);
	return instance_read(base, buffer->sides[BASE], piece->start * widths[BASE],
			     piece->elements[BASE], piece->count * widths[BASE]) &&
	       instance_read(other, buffer->sides[side], piece->start * widths[HEAD],
			     piece->elements[HEAD], piece->count * widths[HEAD]);
}

static void fill_initial(const struct piece *piece, const struct instance *base)
{
	size_t index = piece->buffer->sides[BASE], width = dtypes[piece->dtypes[BASE]].size;

	seed_fill(&base->seeds[index], base->schedule->buffers[index].dtype, base->outliers,
		  piece->start * width, piece->initial, piece->count * width);
}

static struct piece piece_of(const struct result_buffer *buffer, enum side side, char *room)
{
	return (struct piece){ .buffer = buffer,
			       .dtypes = { buffer->dtypes[BASE], buffer->dtypes[side] },
			       .elements = { room, room + PIECE_SIZE },
			       .initial = room + (size_t)SIDES * PIECE_SIZE };
}

static bool is_identical(const struct piece *piece)
{
	return piece->dtypes[BASE] == piece->dtypes[HEAD] &&
	       memcmp(piece->elements[BASE], piece->elements[HEAD],
		      piece->count * dtypes[piece->dtypes[BASE]].size) == 0;
}

bool hard_results_compare(const struct hard_results *results, const struct instance *base,
			  const struct instance *other, enum side side, unsigned traits,
			  struct deviation *deviation)
{
	char *room = xreallocarray(NULL, SIDES + 1, PIECE_SIZE);
	struct tally tally = { .traits = traits, .combines = results->combines };
	bool ok = true;

	VEC_EACH (buffer, results->buffers) {
		struct piece piece = piece_of(buffer, side, room);

		for (; ok && piece.start < buffer->count &&
		       (ok = read_piece(&piece, base, other, side));
		     piece.start += piece.count) {
			tally.all.compared += piece.count;
			for (size_t i = 0; !tally.all.informative && i < piece.count; i++)
				tally.all.informative = !isnan(value_at(&piece, BASE, i));
			if (is_identical(&piece))
				continue;
			fill_initial(&piece, base);
			compare_piece(&piece, &tally);
		}
	}
	free(room);
	*deviation = tally.all;
	if (deviation->base_broke_down) {
		deviation->worst = tally.spoilt.worst;
		deviation->over = tally.spoilt.over;
		deviation->far_over = tally.spoilt.far_over;
	}
	return ok;
}

/* Approximations are fitted to ordinary values, and only a clear difference is worth a finding. */
static double tolerance_of(const struct compare_settings *settings,
			   const struct result_buffer *buffer)
{
	enum dtype dtype = loosest(buffer->dtypes);
	double relative =
		settings->rtol.given[dtype] ? settings->rtol.value[dtype] : dtypes[dtype].rtol;
	double absolute = settings->atol.given[dtype]
				  ? settings->atol.value[dtype] / buffer->ordinary_size
				  : dtypes[dtype].atol;

	return (dtypes[dtype].size == 2 ? 2 : 10) * fmax(relative, absolute);
}

/* The first piece stands for the buffer. */
static bool measure(struct run_pair *run, struct result_buffer *buffer, char *room)
{
	struct piece piece = piece_of(buffer, BASE, room);

	if (!read_piece(&piece, &run->sides[BASE], &run->sides[BASE], BASE))
		return false;
	fill_initial(&piece, &run->sides[BASE]);
	buffer->ordinary_size = mean_size(&piece);
	buffer->ordinary_size = buffer->ordinary_size > 0 ? buffer->ordinary_size : 1;
	buffer->tolerance = tolerance_of(run->settings, buffer);
	return true;
}

/* For each buffer: whether the host reads it, or no launch does after the last that writes it. */
static bool *final_results(struct run_pair *run, const struct schedule *schedule)
{
	bool *is_final = ARENA_NEW(&run->arena, bool, schedule->buffer_count);

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		for (enum access access = ACCESS_READ; access <= ACCESS_WRITE; access++)
			for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count;
			     ref++)
				if (arguments_access(run->builder, op, ref) & access)
					is_final[ref->buffer] =
						access == ACCESS_WRITE ||
						(is_final[ref->buffer] &&
						 schedule->buffers[ref->buffer].output);
	return is_final;
}

static struct result_buffer describe(const struct run_pair *run, struct buffer_pair pair)
{
	struct result_buffer result = { .sides = { pair.sides[BASE], pair.sides[HEAD] },
					.count = UINT64_MAX,
					.is_update = run->plan.is_input[BASE][pair.sides[BASE]] };
	enum dtype stored[SIDES];
	uint64_t sizes[SIDES];

	for (int side = 0; side < SIDES; side++) {
		const struct buffer *buffer = &run->sides[side].schedule->buffers[pair.sides[side]];

		result.dtypes[side] = buffer->dtype;
		sizes[side] = buffer->size;
		stored[side] = run->stored[side][pair.sides[side]];
	}
	if (sizes[BASE] == sizes[HEAD])
		stored_types_apply(stored, sizes[BASE], result.dtypes);
	for (int side = 0; side < SIDES; side++)
		result.count = MIN_OF(result.count, sizes[side] / dtypes[result.dtypes[side]].size);
	return result;
}

bool hard_results_find(struct run_pair *run, bool combines, struct hard_results *results)
{
	char *room = xreallocarray(NULL, SIDES + 1, PIECE_SIZE);
	const bool *is_final[SIDES];
	bool ok = true;

	*results = (struct hard_results){ .combines = combines };
	for (int side = 0; side < SIDES; side++) {
		is_final[side] = final_results(run, run->sides[side].schedule);
		if (!run->stored[side])
			run->stored[side] =
				stored_types(run->sides[side].schedule, run->builder, &run->arena);
	}
	for (size_t i = 0; ok && i < run->plan.compared_count; i++) {
		struct result_buffer buffer = describe(run, run->plan.compared[i]);

		if (buffer.count &&
		    (is_final[BASE][buffer.sides[BASE]] || is_final[HEAD][buffer.sides[HEAD]]) &&
		    (ok = measure(run, &buffer, room)))
			ARENA_PUSH(&run->arena, results->buffers, buffer);
	}
	free(room);
	return ok;
}
