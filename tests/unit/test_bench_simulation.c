/* Seeded simulations of whole suites through the gate's own rule. Each prints its rates.
 *
 * KREPLAY_SIMULATION_RUNS sets the number of runs; docs/internals/performance.md quotes those of
 * 20,000.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "benchmark/track.h"

enum { RESULTS = 200, MOST_SAMPLES = 10, RUNS_PER_HISTORY = 10 };

struct world {
	size_t samples, history;
	double noise;
	double variety;      /* of the results' noise: the deviation of its logarithm */
	double drift;        /* from run to run, of each result alone */
	double shared_drift; /* from run to run, of all results together */
	double outliers;     /* the share of samples that take 1.5 to 3 times as long */
	double regression;   /* the factor by which one result slows down */
};

struct rates {
	double failing, caught;
};

static uint64_t seed;

static double uniform(void)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return ((double)(seed >> 11) + 0.5) * 0x1p-53;
}

static double normal(void)
{
	double radius = sqrt(-2 * log(uniform()));

	return radius * cos(2 * M_PI * uniform());
}

static struct measure draw(const struct world *world, double level, double noise)
{
	double samples[MOST_SAMPLES];

	level *= 1 + world->drift * normal();
	for (size_t i = 0; i < world->samples; i++) {
		samples[i] = level * fmax(1 + noise * normal(), 0.1);
		if (uniform() < world->outliers)
			samples[i] *= 1.5 + 1.5 * uniform();
	}
	return measure_of_samples(samples, world->samples);
}

struct project {
	double noises[RESULTS], level;
	struct measure base[RESULTS], head[RESULTS];
	struct track tracks[RESULTS];
	struct trial trials[RESULTS];
};

static void run_head(const struct world *world, struct project *project)
{
	project->level = 1 + world->shared_drift * normal();
	for (size_t i = 0; i < RESULTS; i++)
		project->head[i] = draw(world, project->level, project->noises[i]);
}

static void start_project(const struct world *world, struct project *project)
{
	memset(project, 0, sizeof *project);
	for (size_t i = 0; i < RESULTS; i++) {
		project->noises[i] = world->noise * exp(world->variety * normal());
		project->trials[i] = (struct trial){ &project->base[i],
						     &project->head[i],
						     &project->tracks[i],
						     { 0.05, 0 },
						     BETTER_LOWER };
	}
	run_head(world, project);
	memcpy(project->base, project->head, sizeof project->base);
	for (size_t run = 0; run < world->history; run++) {
		run_head(world, project);
		struct suite suite = trials_suite(project->trials, RESULTS);

		for (size_t i = 0; i < RESULTS; i++)
			track_extend(&project->tracks[i], &project->trials[i], &suite,
				     &(struct consent){ 0 });
		memcpy(project->base, project->head, sizeof project->base);
	}
}

static bool any_fails(const struct project *project)
{
	struct suite suite = trials_suite(project->trials, RESULTS);

	for (size_t i = 0; i < RESULTS; i++) {
		enum movement moved = trial_judge(&project->trials[i], &suite).movement;

		if (moved == MOVEMENT_UP || moved == MOVEMENT_DOWN)
			return true;
	}
	return false;
}

static struct rates simulate(const char *title, struct world world)
{
	static struct project project;
	const char *wanted = getenv("KREPLAY_SIMULATION_RUNS");
	size_t runs = wanted ? strtoul(wanted, NULL, 10) : 1000, failing = 0, caught = 0;

	seed = 2024;
	for (size_t run = 0; run < runs; run++) {
		size_t victim = run % RESULTS;

		if (!world.history || run % RUNS_PER_HISTORY == 0)
			start_project(&world, &project);
		run_head(&world, &project);
		failing += any_fails(&project);
		project.head[victim] =
			draw(&world, project.level * world.regression, project.noises[victim]);
		struct suite suite = trials_suite(project.trials, RESULTS);

		caught += trial_judge(&project.trials[victim], &suite).movement == MOVEMENT_UP;
	}
	struct rates rates = { 100.0 * failing / runs, 100.0 * caught / runs };

	print_message("%s: of %zu runs, %.2f%% fail unchanged, and %.2f%% catch %gx\n", title, runs,
		      rates.failing, rates.caught, world.regression);
	return rates;
}

static void noise_rarely_fails_and_ten_percent_is_caught(void **state)
{
	struct rates rates =
		simulate("3% noise", (struct world){ 10, .noise = 0.03, .regression = 1.1 });

	(void)state;
	assert_true(rates.failing < 1);
	assert_true(rates.caught > 95);
}

static void outliers_hide_little(void **state)
{
	struct rates rates =
		simulate("5% outliers",
			 (struct world){ 10, .noise = 0.03, .outliers = 0.05, .regression = 1.1 });

	(void)state;
	assert_true(rates.failing < 1.5);
	assert_true(rates.caught > 90);
}

static void unequal_noise_rarely_fails(void **state)
{
	struct rates rates =
		simulate("unequal noise",
			 (struct world){ 10, .noise = 0.03, .variety = 0.7, .regression = 1.1 });

	(void)state;
	assert_true(rates.failing < 2);
	assert_true(rates.caught > 60);
}

static void history_absorbs_drift(void **state)
{
	struct world world = { 10, 10, .noise = 0.03, .drift = 0.01, .regression = 1.1 };
	struct rates rates = simulate("1% drift, ten runs of history", world);

	(void)state;
	assert_true(rates.failing < 2);
	assert_true(rates.caught > 75);
	world.history = 0;
	assert_true(simulate("1% drift, no history", world).failing > 10);
}

static void history_absorbs_drift_of_the_whole_machine(void **state)
{
	struct world world = { 10, 10, .noise = 0.03, .shared_drift = 0.01, .regression = 1.1 };

	(void)state;
	assert_true(simulate("1% shared drift, ten runs of history", world).failing < 2);
}

static void history_is_all_that_lone_samples_have(void **state)
{
	struct world world = { 1, 10, .noise = 0.02, .variety = 0.5, .regression = 1.2 };
	struct rates rates = simulate("1 sample, unequal noise, ten runs of history", world);

	(void)state;
	assert_true(rates.failing < 2.5);
	assert_true(rates.caught > 50);
}

static void a_doubling_is_caught_with_few_samples(void **state)
{
	static const char *const titles[] = { "1 sample", "3 samples", "5 samples" };

	(void)state;
	for (size_t i = 0; i < 3; i++) {
		struct world world = { 2 * i + 1, .noise = 0.03, .regression = 2 };
		struct rates rates = simulate(titles[i], world);

		assert_true(rates.caught == 100);
		assert_true(world.samples == 1 || rates.failing < 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_rarely_fails_and_ten_percent_is_caught),
		cmocka_unit_test(outliers_hide_little),
		cmocka_unit_test(unequal_noise_rarely_fails),
		cmocka_unit_test(history_absorbs_drift),
		cmocka_unit_test(history_absorbs_drift_of_the_whole_machine),
		cmocka_unit_test(history_is_all_that_lone_samples_have),
		cmocka_unit_test(a_doubling_is_caught_with_few_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
