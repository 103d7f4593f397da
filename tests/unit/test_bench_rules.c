/* Units, numbers, statistics and anchors, each alone. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/match.h"
#include "benchmark/history.h"
#include "benchmark/number.h"
#include "benchmark/numeric.h"

static void assert_close(double actual, double expected, double tolerance)
{
	if (!(fabs(actual - expected) <= fabs(expected) * tolerance))
		fail_msg("%.17g is not %.17g", actual, expected);
}

static void units_give_dimension_scale_and_direction(void **state)
{
	static const struct {
		const char *text, *dimension;
		double scale;
		enum better better;
	} cases[] = {
		{ "\u00b5s", "s", 1e-6, BETTER_LOWER },
		{ " Milliseconds ", "s", 1e-3, BETTER_LOWER },
		{ "ns/iter", "s", 1e-9, BETTER_LOWER },
		{ "ms/token", "s/token", 1e-3, BETTER_LOWER },
		{ "ns/byte", "s/byte", 1e-9, BETTER_LOWER },
		{ "GBps", "byte/s", 1e9, BETTER_HIGHER },
		{ "GiB/s", "byte/s", 1073741824, BETTER_HIGHER },
		{ "Gbps", "byte/s", 1.25e8, BETTER_HIGHER },
		{ "bytes_per_second", "byte/s", 1, BETTER_HIGHER },
		{ "TFLOPS", "flop/s", 1e12, BETTER_HIGHER },
		{ "GFLOP/s", "flop/s", 1e9, BETTER_HIGHER },
		{ "TFLOPS/s", "flop/s", 1e12, BETTER_HIGHER },
		{ "TOPS", "op/s", 1e12, BETTER_HIGHER },
		{ "ops/ms", "op/s", 1e3, BETTER_HIGHER },
		{ "tok/s", "token/s", 1, BETTER_HIGHER },
		{ "Widgets per minute", "widgets/s", 1.0 / 60, BETTER_HIGHER },
		{ "errors/s", "fault/s", 1, BETTER_LOWER },
		{ "B/op", "byte", 1, BETTER_LOWER },
		{ "Megabytes", "byte", 1e6, BETTER_LOWER },
		{ "ops", "op", 1, BETTER_UNKNOWN },
		{ "steps", "steps", 1, BETTER_UNKNOWN },
		{ "Percent", "%", 1, BETTER_UNKNOWN },
		{ NULL, "", 1, BETTER_UNKNOWN },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct unit unit = unit_parse(cases[i].text);

		assert_string_equal(unit.dimension, cases[i].dimension);
		assert_close(unit.scale, cases[i].scale, 1e-15);
		assert_int_equal(unit.better, cases[i].better);
	}
}

static void numbers_read_in_any_locale_or_not_at_all(void **state)
{
	static const struct {
		const char *text;
		double value;
	} good[] = {
		{ "1,234,567.50", 1234567.5 },
		{ "1.234.567,5", 1234567.5 },
		{ "1'234.5", 1234.5 },
		{ "1 234,5", 1234.5 },
		{ "1,234,567", 1234567 },
		{ "0,125", 0.125 },
		{ "1.234", 1.234 },
		{ "1,25E-03", 0.00125 },
		{ "\u22122.5", -2.5 },
		{ "+.5", 0.5 },
		{ "7.", 7 },
		{ "1234,567", 1234.567 },
	};
	static const char *const bad[] = { "",        "1,234", "1,23,4", "1.2.3",
					   "1.5,000", "0x10",  "1e",     "-" };
	struct error error;
	double value;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(good); i++) {
		assert_true(number_parse(span_of(good[i].text), DECIMAL_UNKNOWN, &value, &error));
		assert_close(value, good[i].value, 0);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		if (number_parse(span_of(bad[i]), DECIMAL_UNKNOWN, &value, &error))
			fail_msg("'%s' read as %g", bad[i], value);
}

static void patterns_know_only_star_and_question_mark(void **state)
{
	(void)state;
	assert_true(pattern_matches("*[FP16]", "attention N=8 Triton [FP16]"));
	assert_true(pattern_matches("a*b?d*", "a/bb/bcd"));
	assert_false(pattern_matches("*[FP16]", "F"));
	assert_false(pattern_matches("gemm", "gemm/128"));
}

/* One and two degrees of freedom have closed forms; the rest are critical values from tables. */
static void students_distribution_matches_the_tables(void **state)
{
	(void)state;
	for (int step = 0; step < 12; step++) {
		double t = pow(3, step) / 100;

		assert_close(student_tails(t, 1), 2 * atan(1 / t) / M_PI, 1e-9);
		assert_close(student_tails(t, 2), 1 - t / sqrt(2 + t * t), 1e-8);
	}
	assert_close(student_tails(2.228139, 10), 0.05, 1e-5);
	assert_close(student_tails(3.921646, 18), 0.001, 1e-5);
	assert_close(student_tails(2.617421, 120), 0.01, 1e-5);
	assert_close(student_tails(0, 5), 1, 0);
}

static void outliers_are_set_aside_only_among_enough_samples(void **state)
{
	static const double samples[] = { 30, 10, 10.2, 9.8, 10.1, 9.9, 2 };
	struct measure many = measure_of_samples(samples, 7), few = measure_of_samples(samples, 4);

	(void)state;
	assert_true(many.count == 5 && many.value == 10 && many.low == 9.8 && many.high == 10.2);
	assert_true(few.count == 4 && few.high == 30);
}

static void pooled_measures_equal_that_of_all_their_samples(void **state)
{
	static const double samples[] = { 10, 11, 12, 13, 14, 15, 16 };
	struct measure parts[] = { measure_of_samples(samples, 3),
				   measure_of_samples(samples + 3, 3), measure_of_value(16) };
	struct measure pooled = measure_pool(parts, 3), whole = measure_of_samples(samples, 7);

	(void)state;
	assert_int_equal(pooled.count, 7);
	assert_close(pooled.centre, whole.centre, 1e-12);
	assert_close(pooled.spread, whole.spread, 1e-12);
}

static const struct suite alone = { .size = 1 };

/* Plays baseline runs such as "100 120a 90r" (a: accepted, r: reset), passing the history through
 * its file each time, and then judges `head`. Times are mirrored for a rate. */
static enum movement play(const char *runs, double head_value, enum better better)
{
	struct history history = { 0 };
	struct measure base = measure_of_value(1), head;
	struct trial trial = { &base, &head, NULL, { 0.05, 0 }, better };
	struct error error;

	for (char *end; *runs; runs = end + (*end == 'a' || *end == 'r')) {
		struct track *track = &history_series(&history, "k")->track;
		struct strbuf file = STRBUF_INIT;

		head = measure_of_value(pow(strtod(runs, &end), -better));
		trial.track = track;
		track_extend(track, &trial, &alone,
			     &(struct consent){ *end == 'a', *end == 'a', *end == 'r', NULL });
		base = head;
		history_write(&history, &file);
		history_release(&history);
		history = (struct history){ 0 };
		assert_true(history_read(&history, strbuf_span(&file), &error));
		strbuf_release(&file);
	}
	head = measure_of_value(pow(head_value, -better));
	trial.track = &history_find(&history, "k")->track;
	assert_true(trial.track->count <= TRACK_LENGTH);
	enum movement movement = trial_judge(&trial, &alone).movement;

	history_release(&history);
	if (better == BETTER_LOWER || movement < MOVEMENT_UP)
		return movement;
	return movement == MOVEMENT_UP ? MOVEMENT_DOWN : MOVEMENT_UP;
}

#define TEN_RUNS_AT_103 " 103 103 103 103 103 103 103 103 103 103"

static void anchors_move_only_for_a_reason(void **state)
{
	static const struct {
		const char *runs;
		double head;
		enum movement movement;
	} cases[] = {
		/* Creep, however it is spread, and however long ago the anchor was set. */
		{ "100 104 108.2", 112.5, MOVEMENT_UP },
		{ "100 100 100 104 108.2 112.5 112.5", 112.5, MOVEMENT_UP },
		{ "100 100.4 99.7 100.2 99.9 104 108.2", 112.5, MOVEMENT_UP },
		{ "100" TEN_RUNS_AT_103 TEN_RUNS_AT_103 TEN_RUNS_AT_103 TEN_RUNS_AT_103, 106,
		  MOVEMENT_UP },
		/* An opt-in moves only what changed. */
		{ "100 104a", 108.2, MOVEMENT_UP },
		{ "100 130a", 130, MOVEMENT_NONE },
		{ "100 100 100 100 130a", 131, MOVEMENT_NONE },
		{ "100 130a", 140, MOVEMENT_UP },
		{ "100 70a", 100, MOVEMENT_UP },
		{ "100 130", 130, MOVEMENT_UP },
		{ "100 130 130r", 130, MOVEMENT_NONE },
		/* One lucky or unlucky run. */
		{ "100 50", 100, MOVEMENT_NONE },
		{ "100 100 100 80 100", 100, MOVEMENT_NONE },
		{ "100 100 100 80 100", 110, MOVEMENT_UP },
		{ "100 80 100 80", 100, MOVEMENT_NONE },
		{ "100 80a 100", 100, MOVEMENT_NONE },
		{ "100 130", 100, MOVEMENT_NONE },
		/* Improvements. */
		{ "100 80", 80, MOVEMENT_NONE },
		{ "100 80 80", 90, MOVEMENT_UP },
		{ "100 80 50", 80, MOVEMENT_NONE },
		{ "100 100", 80, MOVEMENT_DOWN },
		{ "100 96 96 96", 103, MOVEMENT_UP },
		/* Noise from run to run. */
		{ "100 108 95 106 97 109 96 104", 110, MOVEMENT_UNCLEAR },
		{ "100 108 95 106 97 109 96 104", 160, MOVEMENT_UP },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		for (int better = BETTER_LOWER; better <= BETTER_HIGHER; better += 2) {
			enum movement movement = play(cases[i].runs, cases[i].head, better);

			if (movement != cases[i].movement)
				fail_msg("%s, then %g, %s is better: movement %d", cases[i].runs,
					 cases[i].head, better_name(better), movement);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(units_give_dimension_scale_and_direction),
		cmocka_unit_test(numbers_read_in_any_locale_or_not_at_all),
		cmocka_unit_test(patterns_know_only_star_and_question_mark),
		cmocka_unit_test(students_distribution_matches_the_tables),
		cmocka_unit_test(outliers_are_set_aside_only_among_enough_samples),
		cmocka_unit_test(pooled_measures_equal_that_of_all_their_samples),
		cmocka_unit_test(anchors_move_only_for_a_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
