/* show.c - `kreplay show`: lists a capture, or prints one of its kernels or schedules. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/steps.h"
#include "compile/arguments.h"
#include "report/built_listing.h"
#include "report/listing.h"

enum { MOST_CANDIDATES = 8 };

/* Where a kernel's record is, which tells apart those whose ids and names repeat. */
static const char *place_of(const struct kernel *kernel, struct arena *arena)
{
	return arena_printf(arena, "%s:%u", kernel->place.file, kernel->place.line);
}

static const struct kernel *find_kernel(const struct capture *capture, const char *wanted,
					struct arena *arena, struct error *error)
{
	const struct kernel *found = NULL;
	struct strbuf candidates = STRBUF_INIT;
	size_t count = 0;
	bool differ = false;

	VEC_EACH (item, capture->kernels) {
		const struct kernel *kernel = *item;

		if (!text_equal(kernel->id, wanted) && !text_equal(kernel->name, wanted) &&
		    !(strchr(wanted, ':') && text_equal(place_of(kernel, arena), wanted)))
			continue;
		found = found ? found : kernel;
		differ |= !digest_equal(&found->identity, &kernel->identity);
		if (count++ < MOST_CANDIDATES)
			strbuf_printf(&candidates, " %s (%s)", kernel->id, place_of(kernel, arena));
	}
	if (!found)
		error_format(error, "%s: no kernel has the name or id '%s'", capture->shown_as,
			     wanted);
	else if (differ)
		error_format(error,
			     "%zu kernels match '%s'; give one of these ids or places instead:%s",
			     count, wanted, candidates.data);
	strbuf_release(&candidates);
	return differ ? NULL : found;
}

static bool show_kernel(const struct options *options, const struct capture *capture,
			struct error *error)
{
	if (capture->device_code && !options->show.raw &&
	    built_listing_kernel(stdout, capture->device_code, options->show.kernel))
		return true;
	struct arena arena = { 0 };
	const struct kernel *kernel = find_kernel(capture, options->show.kernel, &arena, error);

	if (kernel && options->show.raw)
		fwrite(kernel->source.data, 1, kernel->source.size, stdout);
	else if (kernel)
		listing_kernel(stdout, capture, kernel);
	arena_release(&arena);
	return kernel;
}

static const struct schedule *find_schedule(const struct capture *capture, const char *wanted,
					    struct error *error)
{
	const char *similar = NULL;

	VEC_EACH (schedule, capture->schedules) {
		if (text_equal(schedule->name, wanted))
			return schedule;
		if (!similar && strstr(schedule->name, wanted))
			similar = schedule->name;
	}
	if (similar)
		error_format(error, "%s: no schedule is named '%s'; did you mean '%s'?",
			     capture->shown_as, wanted, similar);
	else
		error_format(error, "%s: no schedule is named '%s'", capture->shown_as, wanted);
	return NULL;
}

static bool show_schedule(const struct options *options, const struct capture *capture,
			  struct error *error)
{
	const struct schedule *schedule = find_schedule(capture, options->show.schedule, error);

	if (!schedule)
		return false;
	struct builder *builder = builder_new(&options->compare.replay, false);

	/* Where the capture does not say what a launch writes, its PTX may. */
	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		for (size_t i = 0; i < op->ref_count; i++)
			if (!op->refs[i].access)
				builder_want(builder, op->kernel);
	if (!builder_run(builder, IN_BEST_ORDER, error)) {
		complain("assuming that each launch writes all its buffers, because its kernel "
			 "could not be compiled: %s",
			 error->message);
		builder_free(builder);
		builder = builder_new(&options->compare.replay, false);
	}
	listing_schedule(stdout, schedule, builder);
	builder_free(builder);
	return true;
}

int command_show(const struct options *options)
{
	const struct replay_settings *settings = &options->compare.replay;
	struct capture_defaults defaults = { settings->arch, settings->nvrtc_options,
					     .lazy_sources = false };
	const char *path = options->operands.items[0];
	struct error error;

	if (options->show.raw && (!options->show.kernel || options->show.schedule))
		die("--raw needs --kernel, and cannot be used with --schedule");
	struct capture *capture = step_read(NULL, path, path, defaults, &error);
	bool ok = capture && (!options->show.schedule || show_schedule(options, capture, &error)) &&
		  (!options->show.kernel || show_kernel(options, capture, &error));

	if (!ok)
		complain("%s", error.message);
	else if (!options->show.kernel && !options->show.schedule)
		listing_capture(stdout, capture);
	capture_free(capture);
	return ok ? EXIT_PASSED : EXIT_TROUBLE;
}
