#include "cpu/engine.h"

#include "cpu/decode/decode.h"
#include "cpu/host_code.h"
#include "cpu/run/grid.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKSPACE_BYTES = 64, BLOCK_MEMORY_ALIGNMENT = 128, DEFAULT_ARCH = 80 };

struct kernel {
	const struct ptx_function *source;
	struct kernel_info info;       /* complete once it has been decoded */
	const struct program *program; /* NULL until then, or if it was refused */
	struct problem *refusal;
};

struct module {
	struct module *next;
	struct arena arena;
	struct ptx_module *source;
	VEC(struct kernel) kernels;
	uint32_t const_bytes;
};

static struct {
	uint64_t devices, threads, step_budget, grid_budget, check_hazards;
	enum isa isa;
	unsigned arch;
} settings;
static struct module *modules;
static struct cpu_report report;
static CUresult sticky_error;
static char stopped_kernel[256];

static CUresult note(const struct problem *problem)
{
	if (!report.problem) {
		report.problem = problem->kind;
		report.source_line = problem->source_line;
		memcpy(report.message, problem->message, sizeof(report.message));
	}
	return problem->result;
}

static CUresult read_number(const char *name, uint64_t least, uint64_t *value)
{
	const char *text = getenv(name);
	if (!text || !*text)
		return CUDA_SUCCESS;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	if (!text[strspn(text, "0123456789")] && !errno && *value >= least)
		return CUDA_SUCCESS;
	struct problem problem;
	problem_set(&problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_INVALID_VALUE,
		    "%s is `%.100s`, but must be a whole number from %d", name, text, (int)least);
	return note(&problem);
}

static CUresult read_isa(void)
{
	const char *name = getenv(CPU_ENV_VECTORS);
	settings.isa = isa_best();
	if (!name || !*name)
		return CUDA_SUCCESS;
	for (; settings.isa >= ISA_PORTABLE; settings.isa--)
		if (strcmp(name, isa_unit(settings.isa)->name) == 0)
			return CUDA_SUCCESS;
	struct problem problem;
	problem_set(
		&problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_INVALID_VALUE,
		"%s is `%.100s`, but must be portable, avx2 or avx512, and this processor has at most %s",
		CPU_ENV_VECTORS, name, isa_unit(isa_best())->name);
	return note(&problem);
}

static unsigned read_arch(void)
{
	const char *given = getenv(CPU_ENV_ARCH);
	long number = given ? strtol(given + strcspn(given, "0123456789"), NULL, 10) : 0;
	return number >= 10 && number < 1000 ? (unsigned)number : DEFAULT_ARCH;
}

unsigned engine_arch(void)
{
	return settings.arch;
}

static CUresult read_device_count(void)
{
	struct problem problem;
	settings.devices = 1;
	CUresult result = read_number(CPU_ENV_DEVICES, 1, &settings.devices);
	if (result || settings.devices <= CPU_MOST_DEVICES)
		return result;
	problem_set(&problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_INVALID_VALUE,
		    "%s is `%.100s`, but must be at most %d", CPU_ENV_DEVICES,
		    getenv(CPU_ENV_DEVICES), CPU_MOST_DEVICES);
	return note(&problem);
}

unsigned engine_device_count(void)
{
	return (unsigned)settings.devices;
}

CUresult engine_init(void)
{
	settings.arch = read_arch();
	cpu_set_t cores;
	settings.threads =
		sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
	settings.step_budget = settings.grid_budget = UINT64_MAX;
	settings.check_hazards = 1;
	bool failed = read_isa() || read_device_count() ||
		      read_number(CPU_ENV_THREADS, 1, &settings.threads) ||
		      read_number(CPU_ENV_STEP_BUDGET, 1, &settings.step_budget) ||
		      read_number(CPU_ENV_GRID_BUDGET, 1, &settings.grid_budget) ||
		      read_number(CPU_ENV_HAZARDS, 0, &settings.check_hazards);
	return failed ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

void engine_report(struct cpu_report *out)
{
	*out = report;
	memset(&report, 0, sizeof(report));
}

CUresult engine_sticky_error(void)
{
	return sticky_error;
}

const char *engine_recover(void)
{
	const char *kernel = sticky_error ? stopped_kernel : NULL;
	sticky_error = CUDA_SUCCESS;
	return kernel;
}

void engine_reset(void)
{
	while (modules)
		module_unload(modules);
	memory_free_all();
	sticky_error = CUDA_SUCCESS;
}

static CUresult initialise_variable(const struct module *module, const struct ptx_symbol *variable,
				    struct problem *problem)
{
	uint8_t *bytes = memory_nearest(variable->place)->host;
	if (variable->initial.count)
		memcpy(bytes, variable->initial.items, variable->initial.count);
	for (uint32_t i = 0; i < variable->relocations.count; i++) {
		const struct ptx_relocation *relocation = &variable->relocations.items[i];
		uint32_t unused;
		const struct ptx_symbol *target =
			ptx_lookup(module->source, NULL, 0, relocation->name, &unused);
		if (!target || !target->place)
			return problem_set(
				problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_INVALID_PTX,
				"`%.200s` is initialised with the address of `%.200s`, which this module does not define",
				variable->name, relocation->name);
		uint64_t address = (target->place + relocation->addend) >> relocation->shift;
		memcpy(bytes + relocation->at, &address, relocation->size);
	}
	return CUDA_SUCCESS;
}

static CUresult place_symbols(struct module *module, struct problem *problem)
{
	const struct ptx_module *source = module->source;
	for (uint32_t i = 0; i < source->functions.count; i++) {
		const struct ptx_function *function = source->functions.items[i];
		function->symbol->place = WINDOW_FUNCTION + (uint64_t)i * FUNCTION_SPACING;
		if (function->is_kernel && function->has_body)
			*ARENA_ADD(&module->arena, module->kernels) =
				(struct kernel){ .source = function,
						 .info = { .name = function->symbol->name,
							   .module = module } };
	}
	for (uint32_t i = 0; i < source->variables.count; i++) {
		struct ptx_symbol *variable = source->variables.items[i];
		bool is_constant = variable->space == SPACE_CONST;
		variable->place = memory_allocate(
			variable->size, is_constant ? ALLOCATION_CONSTANT : ALLOCATION_VARIABLE,
			variable->name);
		module->const_bytes += is_constant ? (uint32_t)variable->size : 0;
		if (!variable->place)
			return problem_set(
				problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_OUT_OF_MEMORY,
				"the CPU device has no memory for `%.200s`", variable->name);
	}
	CUresult result = CUDA_SUCCESS;
	for (uint32_t i = 0; i < source->variables.count && !result; i++)
		result = initialise_variable(module, source->variables.items[i], problem);
	return result;
}

CUresult module_load(const void *image, struct module **out)
{
	static const char *const binary_magic[] = { "\177ELF", "\x50\xed\x55\xba",
						    "\xb1\x43\x62\x46" };
	for (size_t i = 0; i < COUNT_OF(binary_magic); i++)
		if (strncmp(image, binary_magic[i], 4) == 0)
			return CUDA_ERROR_NO_BINARY_FOR_GPU;
	struct module *module = calloc(1, sizeof(*module));
	if (!module)
		return CUDA_ERROR_OUT_OF_MEMORY;
	module->next = modules;
	modules = module;
	struct problem problem;
	module->source = ptx_parse(&module->arena, image, &problem);
	if (!module->source || place_symbols(module, &problem)) {
		module_unload(module);
		return note(&problem);
	}
	*out = module;
	return CUDA_SUCCESS;
}

void module_unload(struct module *module)
{
	struct module **link = &modules;
	while (*link != module)
		link = &(*link)->next;
	*link = module->next;
	for (uint32_t i = 0; module->source && i < module->source->variables.count; i++) {
		const struct ptx_symbol *variable = module->source->variables.items[i];
		memory_free(variable->place, variable->space == SPACE_CONST ? ALLOCATION_CONSTANT
									    : ALLOCATION_VARIABLE);
	}
	arena_release(&module->arena);
	free(module);
}

bool module_is_loaded(const struct module *module)
{
	for (const struct module *loaded = modules; loaded; loaded = loaded->next)
		if (loaded == module)
			return true;
	return false;
}

bool kernel_is_loaded(const struct kernel *kernel)
{
	for (const struct module *module = modules; module; module = module->next) {
		uintptr_t offset = (uintptr_t)kernel - (uintptr_t)module->kernels.items;
		if (offset / sizeof(*kernel) < module->kernels.count &&
		    offset % sizeof(*kernel) == 0)
			return true;
	}
	return false;
}

uint32_t module_kernel_count(const struct module *module)
{
	return module->kernels.count;
}

struct kernel *module_kernel_at(struct module *module, uint32_t index)
{
	return &module->kernels.items[index];
}

struct kernel *module_kernel(struct module *module, const char *name)
{
	for (uint32_t i = 0; i < module->kernels.count; i++)
		if (strcmp(module->kernels.items[i].info.name, name) == 0)
			return &module->kernels.items[i];
	return NULL;
}

bool module_global(const struct module *module, const char *name, uint64_t *address, uint64_t *size)
{
	uint32_t unused;
	const struct ptx_symbol *symbol = ptx_lookup(module->source, NULL, 0, name, &unused);
	if (!symbol || symbol->kind != PTX_VARIABLE || !symbol->place)
		return false;
	*address = symbol->place;
	*size = symbol->size;
	return true;
}

static uint64_t volume(const uint32_t extents[3])
{
	return (uint64_t)extents[0] * extents[1] * extents[2];
}

static uint32_t at_most(uint64_t value, uint32_t limit)
{
	return value < limit ? (uint32_t)value : limit;
}

CUresult kernel_allow_large_clusters(struct kernel *kernel, bool allowed)
{
	uint32_t most = kernel->info.architecture->cluster, stated = kernel->source->max_cluster;
	most = allowed ? most : at_most(most, LIMIT_PORTABLE_CLUSTER);
	kernel->info.max_cluster = MAX_OF(stated ? at_most(most, stated) : most, 1);
	return CUDA_SUCCESS;
}

CUresult kernel_require_cluster(struct kernel *kernel, unsigned axis, int blocks)
{
	if (kernel->source->required_cluster[0] || blocks < 0)
		return CUDA_ERROR_INVALID_VALUE;
	kernel->info.cluster[axis] = (uint32_t)blocks;
	return CUDA_SUCCESS;
}

const struct kernel_info *kernel_describe(struct kernel *kernel)
{
	struct kernel_info *info = &kernel->info;
	if (info->params)
		return info;
	struct module *module = info->module;
	const struct ptx_function *source = kernel->source;
	struct kernel_param *params =
		ARENA_NEW(&module->arena, struct kernel_param, source->params.count);
	for (uint32_t i = 0; source->param_bytes <= LIMIT_PARAM_BYTES && i < source->params.count &&
			     !source->params.items[i]->is_hidden;
	     i++)
		params[info->param_count++] =
			(struct kernel_param){ (uint32_t)source->params.items[i]->place,
					       (uint32_t)source->params.items[i]->size };
	info->params = params;
	if (info->param_count)
		info->param_bytes =
			params[info->param_count - 1].offset + params[info->param_count - 1].size;
	uint64_t bound = volume(source->required_threads[0] ? source->required_threads
							    : source->max_threads);
	info->max_threads = at_most(bound ? bound : LIMIT_BLOCK_THREADS, LIMIT_BLOCK_THREADS);
	info->local_bytes = at_most(source->frame_bytes, INT32_MAX);
	info->const_bytes = module->const_bytes;
	info->target = module->source->target;
	info->architecture = architecture_nearest(MAX_OF(info->target, settings.arch));
	memcpy(info->cluster, source->required_cluster, sizeof(info->cluster));
	kernel_allow_large_clusters(kernel, false);
	kernel->refusal = ARENA_NEW(&module->arena, struct problem, 1);
	if (source->param_bytes > LIMIT_PARAM_BYTES)
		problem_set(kernel->refusal, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_INVALID_PTX,
			    "the kernel's parameters take more than %d bytes", LIMIT_PARAM_BYTES);
	else
		kernel->program = decode_kernel(&module->arena, module->source, source,
						settings.isa, kernel->refusal);
	info->static_shared = kernel->program ? kernel->program->static_shared : 0;
	info->max_dynamic_shared = LIMIT_SHARED - at_most(info->static_shared, LIMIT_SHARED);
	return info;
}

static uint32_t shared_limit(const struct kernel_info *info)
{
	return info->architecture->opt_in_kib << 10;
}

uint32_t kernel_coverage(const struct kernel *kernel, const struct cpu_basic_block **blocks)
{
	*blocks = kernel->program ? kernel->program->coverage.items : NULL;
	return kernel->program ? (uint32_t)kernel->program->coverage.count : 0;
}

CUresult kernel_allow_dynamic_shared(struct kernel *kernel, int bytes)
{
	const struct kernel_info *info = kernel_describe(kernel);
	if (bytes < 0 || (uint64_t)bytes + info->static_shared > shared_limit(info)) {
		struct problem problem;
		problem_set(
			&problem, CPU_PROBLEM_FAULT, CUDA_ERROR_INVALID_VALUE,
			"%d bytes of dynamic and %u of static shared memory exceed the limit of %u on sm_%u",
			bytes, info->static_shared, shared_limit(info),
			info->architecture->version);
		return note(&problem);
	}
	kernel->info.max_dynamic_shared = (uint32_t)bytes;
	return CUDA_SUCCESS;
}

/* cuTile launches blocks of one thread, and leaves their size to the kernel's .reqntid. Its static
 * shared memory may be as large as any. */
static bool is_tile_kernel(const struct kernel *kernel)
{
	return kernel->source->required_threads[0] &&
	       map_get(&kernel->info.module->source->names,
		       span_of("___NV_TILE_LAUNCH_META_DATA___"));
}

static const uint32_t *block_of(const struct kernel *kernel, const struct launch *launch)
{
	return volume(launch->block) == 1 && is_tile_kernel(kernel)
		       ? kernel->source->required_threads
		       : launch->block;
}

static CUresult check_shape(struct kernel *kernel, const struct launch *launch,
			    struct problem *problem)
{
	const struct kernel_info *info = kernel_describe(kernel);
	const uint32_t *grid = launch->grid, *block = block_of(kernel, launch),
		       *required = kernel->source->required_threads;
	const enum cpu_problem kind = CPU_PROBLEM_FAULT;
	const CUresult invalid = CUDA_ERROR_INVALID_VALUE;
	if (!grid[0] || !grid[1] || !grid[2] || grid[0] > LIMIT_GRID_X || grid[1] > LIMIT_GRID_YZ ||
	    grid[2] > LIMIT_GRID_YZ)
		return problem_set(problem, kind, invalid,
				   "the grid (%u,%u,%u) is outside (1,1,1) to (%d,%d,%d)", grid[0],
				   grid[1], grid[2], LIMIT_GRID_X, LIMIT_GRID_YZ, LIMIT_GRID_YZ);
	if (block[0] > LIMIT_BLOCK_THREADS || block[1] > LIMIT_BLOCK_THREADS ||
	    block[2] > LIMIT_BLOCK_Z || !volume(block) || volume(block) > info->max_threads)
		return problem_set(
			problem, kind, invalid,
			"the block (%u,%u,%u) must have 1 to %u threads, and at most %d along z",
			block[0], block[1], block[2], info->max_threads, LIMIT_BLOCK_Z);
	if (required[0] && memcmp(required, block, sizeof(launch->block)) != 0)
		return problem_set(
			problem, kind, invalid,
			"the block (%u,%u,%u) is not the (%u,%u,%u) that the kernel requires",
			block[0], block[1], block[2], required[0], required[1], required[2]);
	if (launch->dynamic_shared > info->max_dynamic_shared ||
	    info->static_shared > (info->target >= 90 || is_tile_kernel(kernel) ? shared_limit(info)
										: LIMIT_SHARED))
		return problem_set(
			problem, kind, invalid,
			"too much shared memory: %u static bytes and %u dynamic ones, of which %u are allowed",
			info->static_shared, launch->dynamic_shared, info->max_dynamic_shared);
	return CUDA_SUCCESS;
}

/* NULL if neither the launch nor the kernel names one. */
static const uint32_t *cluster_of(const struct kernel *kernel, const struct launch *launch)
{
	return launch->cluster[0]        ? launch->cluster
	       : kernel->info.cluster[0] ? kernel->info.cluster
					 : NULL;
}

static CUresult check_cluster(const struct kernel *kernel, const struct launch *launch,
			      struct problem *problem)
{
	const uint32_t *cluster = cluster_of(kernel, launch), *required = kernel->info.cluster,
		       *grid = launch->grid;
	const enum cpu_problem kind = CPU_PROBLEM_FAULT;
	const CUresult invalid = CUDA_ERROR_INVALID_CLUSTER_SIZE;
	if (!cluster)
		return kernel->source->needs_cluster
			       ? problem_set(problem, kind, invalid,
					     "the kernel must be launched with a cluster")
			       : CUDA_SUCCESS;
	if (required[0] && memcmp(required, cluster, sizeof(launch->cluster)) != 0)
		return problem_set(
			problem, kind, invalid,
			"the cluster (%u,%u,%u) is not the (%u,%u,%u) that the kernel requires",
			cluster[0], cluster[1], cluster[2], required[0], required[1], required[2]);
	for (int axis = 0; axis < 3; axis++)
		if (cluster[axis] - 1 >= MOST_CLUSTER_BLOCKS ||
		    volume(cluster) > kernel->info.max_cluster ||
		    (kernel->source->counts_clusters ? grid[axis] > LIMIT_GRID_X / cluster[axis]
						     : grid[axis] % cluster[axis]))
			return problem_set(
				problem, kind, invalid,
				"the cluster (%u,%u,%u) must have 1 to %u blocks, and divide the grid (%u,%u,%u)",
				cluster[0], cluster[1], cluster[2], kernel->info.max_cluster,
				grid[0], grid[1], grid[2]);
	return CUDA_SUCCESS;
}

CUresult kernel_check_launch(struct kernel *kernel, const struct launch *launch)
{
	struct problem problem;
	return check_shape(kernel, launch, &problem) || check_cluster(kernel, launch, &problem)
		       ? note(&problem)
		       : CUDA_SUCCESS;
}

static void add_saturating(uint64_t *sum, uint64_t more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = UINT64_MAX;
}

/* Near what this device really takes, so that a loop which runs for a given time soon ends. */
enum { NS_PER_READING = 1000, NS_PER_LAUNCH = 100000, NS_PER_COUNT = 50 };

static uint64_t clock_ns;

uint64_t engine_read_clock(void)
{
	return clock_ns += NS_PER_READING;
}

static bool allocate_block_memory(struct grid *grid, uint32_t each)
{
	uint64_t size = (uint64_t)grid->blocks[0] * grid->blocks[1];
	grid->block_memory_stride = align_up(each, BLOCK_MEMORY_ALIGNMENT);
	return !each ||
	       (!__builtin_mul_overflow(size, grid->blocks[2] * grid->block_memory_stride, &size) &&
		(grid->block_memory =
			 memory_allocate(size, ALLOCATION_VARIABLE, "%perctamemoryoffset")));
}

static CUresult run_launch(struct kernel *kernel, const struct launch *launch)
{
	struct grid grid = { .program = kernel->program,
			     .dynamic_shared = launch->dynamic_shared,
			     .params = launch->params,
			     .step_budget = settings.step_budget,
			     .check_hazards = settings.check_hazards };
	const uint32_t *cluster = cluster_of(kernel, launch);
	grid.has_explicit_cluster = cluster;
	for (int axis = 0; axis < 3; axis++) {
		grid.cluster[axis] = cluster ? cluster[axis] : 1;
		grid.blocks[axis] = launch->grid[axis] *
				    (kernel->source->counts_clusters ? grid.cluster[axis] : 1);
	}
	memcpy(grid.threads, block_of(kernel, launch), sizeof(grid.threads));
	/* A kernel that asks for the workspace is going to synchronise its grid. */
	bool needs_workspace = kernel->program->special[SPECIAL_WORKSPACE_LOW];
	if (needs_workspace &&
	    !(grid.workspace = memory_allocate(WORKSPACE_BYTES, ALLOCATION_VARIABLE, "workspace")))
		return CUDA_ERROR_OUT_OF_MEMORY;
	if (!allocate_block_memory(&grid, kernel->source->block_memory)) {
		memory_free(grid.workspace, ALLOCATION_VARIABLE);
		return CUDA_ERROR_OUT_OF_MEMORY;
	}
	const struct grid_limits limits = { at_most(settings.threads, INT32_MAX),
					    settings.grid_budget,
					    launch->cooperative || needs_workspace };
	struct grid_outcome outcome;
	grid_run(&grid, &limits, &outcome);
	memory_free(grid.workspace, ALLOCATION_VARIABLE);
	memory_free(grid.block_memory, ALLOCATION_VARIABLE);

	clock_ns += NS_PER_LAUNCH + NS_PER_COUNT * (outcome.counts[CPU_COUNT_INSTRUCTIONS] +
						    outcome.counts[CPU_COUNT_GLOBAL_SECTORS] +
						    outcome.counts[CPU_COUNT_BANK_CONFLICTS]);
	add_saturating(&report.blocks_launched, outcome.blocks_launched);
	add_saturating(&report.blocks_run, outcome.blocks_run);
	for (int kind = 0; kind < CPU_COUNT_KINDS; kind++)
		add_saturating(&report.counts[kind], outcome.counts[kind]);
	if (outcome.problem.kind && outcome.problem.kind != CPU_PROBLEM_UNSUPPORTED) {
		sticky_error = outcome.problem.result;
		snprintf(stopped_kernel, sizeof(stopped_kernel), "%s", kernel->info.name);
	}
	return outcome.problem.kind ? note(&outcome.problem) : CUDA_SUCCESS;
}

CUresult kernel_launch(struct kernel *kernel, const struct launch *launch)
{
	const struct ptx_function *source = kernel->source;
	CUresult result = kernel_check_launch(kernel, launch);
	if (result || !kernel->program)
		return result ? result : note(kernel->refusal);
	if (kernel->info.param_count == source->params.count)
		return run_launch(kernel, launch);
	struct launch completed = *launch;
	struct problem problem;
	uint8_t *params = xcalloc(source->param_bytes + ALLOCATION_SLACK, 1);
	completed.params = memcpy(params, launch->params, kernel->info.param_bytes);
	result = host_code_run(kernel->info.module->source, source, params, &problem)
			 ? note(&problem)
			 : run_launch(kernel, &completed);
	free(params);
	return result;
}
