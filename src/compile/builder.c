#include "compile/builder.h"

#include "base/budget.h"
#include "base/cleanup.h"
#include "base/machine.h"
#include "base/map.h"
#include "base/progress.h"
#include "base/text.h"
#include "compile/cache_entry.h"

/* Each takes two descriptors, of which a process commonly has 1024. */
enum { MOST_WORKERS = 256 };
/* Well short of the timeout, so that a kernel which is near it gets its own, fair try. */
#define TRIAL_SHARE_OF_TIMEOUT 0.25

struct builder {
	struct job_context context;
	struct replay_settings settings;
	bool as_recorded;
	struct map by_key;
	VEC(struct build *) builds;
	size_t listed;            /* the first so many of `builds` */
	VEC(struct build *) jobs; /* of the present run */
	size_t started;           /* the first so many of `jobs` keep their places */
	bool unsorted;
	enum build_order order;
	struct pool_jobs queue;
	struct error *error; /* of the present run; NULL once it has failed */
	bool searched;       /* for the toolkit */
	struct error no_toolkit;
	size_t compile_count;
	struct wire setup;
	struct pool *pool;
};

struct builder *builder_new(const struct replay_settings *settings, bool as_recorded)
{
	struct builder *builder = xcalloc(1, sizeof *builder);

	builder->settings = *settings;
	builder->context.settings = &builder->settings;
	builder->context.timeout_option = "--compile-timeout";
	if (settings->cache && *settings->cache)
		builder->context.cache = (struct cache){ .folder = settings->cache,
							 .limit = settings->cache_size << 20 };
	builder->as_recorded = as_recorded;
	return builder;
}

struct builder *builder_new_for_searches(const struct replay_settings *settings)
{
	struct builder *builder = builder_new(settings, false);

	builder->settings.compile_timeout = settings->search_timeout;
	builder->context.timeout_option = "--search-timeout";
	return builder;
}

static bool uses_recording(const struct builder *builder, const struct kernel *kernel)
{
	return builder->as_recorded && kernel->language == LANGUAGE_CUDA &&
	       (kernel->built_cubin.size || kernel->built_ptx.size);
}

static bool needs_own_expression(const struct kernel *kernel)
{
	VEC_EACH (expression, kernel->name_expressions)
		if (text_equal(*expression, kernel->name))
			return false;
	return kernel->language == LANGUAGE_CUDA && kernel_is_named_by_expression(kernel);
}

static struct digest key_of(const struct builder *builder, const struct kernel *kernel)
{
	struct hasher hasher;
	bool recorded = uses_recording(builder, kernel);
	const struct digest *inputs =
		!recorded && needs_own_expression(kernel) ? &kernel->identity : &kernel->program;

	if (!recorded && !kernel->register_cap)
		return *inputs;
	hasher_init(&hasher);
	hasher_add_digest(&hasher, inputs);
	hasher_add_number(&hasher, kernel->register_cap);
	if (recorded) {
		hasher_add_span(&hasher, kernel->built_cubin);
		hasher_add_span(&hasher, kernel->built_ptx);
	}
	return hasher_finish(&hasher);
}

bool builder_same_inputs(const struct builder *builder, const struct kernel *a,
			 const struct kernel *b)
{
	return digest_equal(&a->identity, &b->identity) &&
	       (!uses_recording(builder, a) || !uses_recording(builder, b) ||
		(span_equal(a->built_cubin, b->built_cubin) &&
		 span_equal(a->built_ptx, b->built_ptx)));
}

static struct build *find_build(const struct builder *builder, const struct kernel *kernel)
{
	struct digest key = key_of(builder, kernel);

	return map_get(&builder->by_key, digest_span(&key));
}

/* Whatever is at hand without a compiler. */
static void take_ready_parts(const struct builder *builder, struct build *build)
{
	const struct kernel *kernel = build->kernel;

	if (kernel->language == LANGUAGE_OTHER) {
		build->status = BUILD_FOREIGN;
		build->trouble = "is in a language that kreplay does not compile";
	} else if (kernel->language == LANGUAGE_CUBIN) {
		build->cubin = kernel->source;
		build->ptx = kernel->built_ptx;
	} else if (uses_recording(builder, kernel)) {
		build->cubin = kernel->built_cubin;
		build->ptx = kernel->built_ptx;
	} else if (kernel->language == LANGUAGE_PTX) {
		build->cubin = kernel->built_cubin;
		build->ptx = kernel->source;
	}
}

void builder_want(struct builder *builder, const struct kernel *kernel)
{
	if (find_build(builder, kernel))
		return;
	struct build *build = ARENA_NEW(&builder->context.arena, struct build, 1);

	*build = (struct build){ .key = key_of(builder, kernel), .kernel = kernel, .log = "" };
	VEC_EACH (expression, kernel->name_expressions)
		VEC_PUSH(build->expressions, *expression);
	if (needs_own_expression(kernel))
		VEC_PUSH(build->expressions, kernel->name);
	take_ready_parts(builder, build);
	*map_slot(&builder->by_key, digest_span(&build->key)) = build;
	VEC_PUSH(builder->builds, build);
}

void builder_try(struct builder *builder, const struct trial *trial)
{
	struct build *build = ARENA_NEW(&builder->context.arena, struct build, 1);

	*build = (struct build){
		.kernel = trial->program, .trial = trial, .depth = trial->depth, .log = ""
	};
	memcpy(&build->key, &builder->builds.count, sizeof builder->builds.count);
	VEC_PUSH(builder->builds, build);
}

static const struct toolkit *find_toolkit(struct builder *builder)
{
	if (!builder->searched)
		toolkit_find(&builder->context.toolkit, builder->settings.nvrtc,
			     &builder->no_toolkit);
	builder->searched = true;
	return &builder->context.toolkit;
}

void builder_store_conclusion(struct builder *builder, const struct kernel *const pair[SIDES],
			      struct span conclusion)
{
	cache_entry_store_conclusion(&builder->context, pair, conclusion);
}

bool builder_load_conclusion(struct builder *builder, const struct kernel *const pair[SIDES],
			     struct arena *arena, struct span *conclusion)
{
	return find_toolkit(builder)->nvrtc &&
	       cache_entry_load_conclusion(&builder->context, pair, arena, conclusion);
}

void builder_want_schedule(struct builder *builder, const struct schedule *schedule)
{
	for (size_t i = 0; schedule && i < schedule->op_count; i++)
		if (schedule->ops[i].kernel)
			builder_want(builder, schedule->ops[i].kernel);
}

bool builder_has_schedule(const struct builder *builder, const struct schedule *schedule)
{
	for (size_t i = 0; schedule && i < schedule->op_count; i++)
		if (schedule->ops[i].kernel && !builder_get(builder, schedule->ops[i].kernel))
			return false;
	return true;
}

/* Leaves it unfinished if its cubin is damaged. */
static bool finish(struct builder *builder, struct build *build, struct error *error)
{
	if (!build->finished && build->status == BUILD_OK &&
	    !build_read_entries(build, &builder->context.arena, error))
		return error_at(error, build->kernel->place,
				"the cubin of kernel '%s' cannot be read: %s", build->kernel->id,
				error->message);
	build->finished = true;
	return true;
}

/* So that no long compile starts last, while the other cores stand idle. Trials lead to more. */
static int longest_first(const void *left, const void *right)
{
	const struct build *a = *(struct build *const *)left, *b = *(struct build *const *)right;

	if (!a->trial != !b->trial)
		return a->trial ? -1 : 1;
	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	if (a->kernel->source.size != b->kernel->source.size)
		return a->kernel->source.size > b->kernel->source.size ? -1 : 1;
	return digest_order(&a->key, &b->key);
}

/* With a time budget, to judge as many kernels as it allows. */
static int shortest_first(const void *left, const void *right)
{
	return -longest_first(left, right);
}

/* Without an assembler PTX is still compared, as text, and launched. */
static bool list_job(struct builder *builder, struct build *build)
{
	bool ready = build->status != BUILD_OK || build->cubin.size;

	if (!ready && !build->ptx.data && !find_toolkit(builder)->nvrtc) {
		*builder->error = builder->no_toolkit;
		return false;
	}
	if (ready || (build->ptx.data && !find_toolkit(builder)->jitlink) ||
	    (!build->trial && cache_entry_load_build(&builder->context, build)))
		return finish(builder, build, builder->error);
	VEC_PUSH(builder->jobs, build);
	builder->queue.count++;
	builder->unsorted = builder->order == IN_BEST_ORDER;
	progress_expect(PROGRESS_COMPILE, 1);
	return true;
}

static void list_jobs(struct builder *builder)
{
	while (builder->error && builder->listed < builder->builds.count)
		if (list_job(builder, builder->builds.items[builder->listed]))
			builder->listed++;
		else
			builder->error = NULL;
}

static bool put_request(void *context, size_t job, struct wire *request, struct error *error)
{
	struct builder *builder = context;

	if (builder->unsorted)
		qsort((void *)(builder->jobs.items + builder->started),
		      builder->jobs.count - builder->started, sizeof(struct build *),
		      budget_is_set() ? shortest_first : longest_first);
	builder->unsorted = false;
	builder->started = MAX_OF(builder->started, job + 1);
	return job_put_request(&builder->context, builder->jobs.items[job], request, error);
}

static double timeout_of(void *context, size_t job)
{
	const struct builder *builder = context;

	return builder->settings.compile_timeout *
	       (builder->jobs.items[job]->trial ? TRIAL_SHARE_OF_TIMEOUT : 1);
}

static void take_reply(void *context, size_t job, const struct job_outcome *outcome)
{
	struct builder *builder = context;
	struct build *build = builder->jobs.items[job];

	job_note_compiler(&builder->context, pool_compiler(builder->pool));
	job_take_reply(&builder->context, build, outcome);
	if (outcome->end != JOB_UNDONE)
		builder->compile_count += build->trial ? build->trial->kernel_count : 1;
	if (build->trial)
		build->trial->done(build->trial->context, build);
	else if (builder->error && finish(builder, build, builder->error))
		cache_entry_store_build(&builder->context, build, outcome->reply);
	else
		builder->error = NULL;
	list_jobs(builder);
	progress_advance(PROGRESS_COMPILE);
}

static bool start_pool(struct builder *builder, struct error *error)
{
	struct job_context *context = &builder->context;
	const struct replay_settings *settings = context->settings;
	uint64_t wanted = settings->jobs ? settings->jobs : machine_usable_cores();
	struct pool_limits limits = { (unsigned)MIN_OF(wanted, MOST_WORKERS),
				      settings->compile_memory << 20 };

	context->scratch = tempdir_make(&context->arena, "compile", error);
	if (!context->scratch)
		return false;
	job_put_setup(context, &builder->setup);
	builder->pool = pool_new(limits, &builder->setup, context->scratch);
	return true;
}

bool builder_run(struct builder *builder, enum build_order order, struct error *error)
{
	builder->jobs.count = builder->started = 0;
	builder->queue = (struct pool_jobs){ 0, builder, put_request, timeout_of, take_reply };
	builder->order = order;
	builder->error = error;
	list_jobs(builder);
	if (builder->error && builder->queue.count &&
	    !((builder->pool || start_pool(builder, error)) &&
	      pool_run(builder->pool, &builder->queue, error)))
		return false;
	return builder->error;
}

const struct build *builder_get(const struct builder *builder, const struct kernel *kernel)
{
	const struct build *build = find_build(builder, kernel);

	return build && build->finished ? build : NULL;
}

const struct entry *builder_entry(const struct builder *builder, const struct kernel *kernel)
{
	const struct build *build = builder_get(builder, kernel);

	return build ? build_entry(build, kernel) : NULL;
}

size_t builder_compile_count(const struct builder *builder)
{
	return builder->compile_count;
}

const char *builder_compiler(const struct builder *builder)
{
	return builder->context.compiler;
}

void builder_free(struct builder *builder)
{
	if (!builder)
		return;
	pool_free(builder->pool);
	cache_trim(&builder->context.cache);
	map_release(&builder->context.trees);
	wire_release(&builder->setup);
	VEC_EACH (build, builder->builds)
		build_release(*build);
	VEC_RELEASE(builder->builds);
	VEC_RELEASE(builder->jobs);
	map_release(&builder->by_key);
	toolkit_release(&builder->context.toolkit);
	arena_release(&builder->context.arena);
	free(builder);
}
