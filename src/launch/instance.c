#include "launch/instance.h"

#include <inttypes.h>

#include "ptx/dither.h"

/* A GPU lets most stray writes pass. As floats the zones are NaN, so stray reads show too. */
enum { GUARD_SIZE = 4096, GUARD_BYTE = 0xff };

static bool is_rewritten(const struct instance *instance)
{
	return instance->dither || instance->rewrite;
}

static bool load_build(const struct instance *instance, const struct build *build, uint64_t *module)
{
	struct strbuf ptx = STRBUF_INIT;

	if (!is_rewritten(instance) || !build->ptx.size)
		return device_load(instance->device, build->cubin, build->ptx, module);
	if (instance->rewrite)
		instance->rewrite(build->ptx, &ptx);
	else
		ptx_dither(build->ptx, instance->dither, &ptx);
	bool ok = device_load(instance->device, (struct span){ 0 },
			      (struct span){ ptx.data, ptx.size }, module);

	strbuf_release(&ptx);
	return ok;
}

/* Entries of one program share a module, and so its variables; no two instances do. */
static bool load_module(struct instance *instance, const struct kernel *kernel, uint64_t *out)
{
	const struct build *build = builder_get(instance->builder, kernel);
	uint64_t *module = map_get(&instance->modules, digest_span(&build->key));

	if (!module) {
		module = ARENA_NEW(&instance->arena, uint64_t, 1);
		if (!load_build(instance, build, module))
			return false;
		instance->may_hold_maps |= span_contains(build->ptx, "tensormap");
		*map_slot(&instance->modules, digest_span(&build->key)) = module;
		ARENA_PUSH(&instance->arena, instance->loaded, *module);
	}
	*out = *module;
	return true;
}

/* The kernel whose module's variable a buffer is; NULL for an ordinary buffer. */
static const struct kernel *owner_of(const struct schedule *schedule, size_t buffer)
{
	for (size_t i = 0; schedule->buffers[buffer].global && i < schedule->op_count; i++)
		for (size_t r = 0; r < schedule->ops[i].ref_count; r++)
			if (schedule->ops[i].refs[r].arg == ARG_OF_GLOBAL &&
			    schedule->ops[i].refs[r].buffer == buffer)
				return schedule->ops[i].kernel;
	return NULL;
}

static size_t guard_size(const struct instance *instance)
{
	return device_facts(instance->device)->is_gpu ? GUARD_SIZE : 0;
}

static bool allocate(struct instance *instance, size_t index, char *piece)
{
	uint64_t size = instance->schedule->buffers[index].size,
		 *start = &instance->allocations[index];
	struct span guard = { memset(piece, GUARD_BYTE, guard_size(instance)),
			      guard_size(instance) };

	if (size + guard.size && !device_allocate(instance->device, size + 2 * guard.size, start))
		return false;
	instance->addresses[index] = *start + guard.size;
	return !guard.size || (device_write(instance->device, *start, guard) &&
			       device_write(instance->device, *start + guard.size + size, guard));
}

/* Whether the buffer's values from that offset on are a pattern's. */
static bool is_patterned(const struct instance *instance, size_t index, uint64_t offset,
			 struct seeded_range *range)
{
	const struct buffer *buffer = &instance->schedule->buffers[index];

	range->address = instance->addresses[index];
	range->offset = offset;
	range->end = buffer->size;
	return offset >= PATTERN_START && offset < buffer->size && !buffer->global &&
	       seed_as_pattern(&instance->seeds[index], buffer->dtype, instance->outliers,
			       &range->pattern);
}

static bool set_up_buffer(struct instance *instance, size_t index, char *piece)
{
	const struct buffer *buffer = &instance->schedule->buffers[index];
	const struct kernel *owner = owner_of(instance->schedule, index);
	uint64_t *address = &instance->addresses[index], module;
	bool ok = owner ? load_module(instance, owner, &module) &&
				  device_global(instance->device, module, buffer->global, address)
			: allocate(instance, index, piece);

	if (owner && !buffer->contents.data)
		return ok;
	struct seeded_range rest;
	uint64_t end =
		is_patterned(instance, index, PATTERN_START, &rest) ? PATTERN_START : buffer->size;

	if (ok && end < buffer->size)
		ok = device_seed(instance->device, &rest);
	for (uint64_t at = 0; ok && at < end; at += PIECE_SIZE) {
		size_t size = MIN_OF(end - at, PIECE_SIZE);

		seed_fill(&instance->seeds[index], buffer->dtype, instance->outliers, at, piece,
			  size);
		ok = device_write(instance->device, *address + at, (struct span){ piece, size });
	}
	return ok;
}

bool instance_set_up(struct instance *instance)
{
	const struct schedule *schedule = instance->schedule;
	char *piece = xreallocarray(NULL, PIECE_SIZE, 1);
	bool ok = true;

	instance->addresses = ARENA_NEW(&instance->arena, uint64_t, schedule->buffer_count);
	instance->allocations = ARENA_NEW(&instance->arena, uint64_t, schedule->buffer_count);
	instance->functions = ARENA_NEW(&instance->arena, uint64_t, schedule->op_count);
	instance->costs = ARENA_NEW(&instance->arena, struct launch_cost, schedule->op_count);
	for (size_t i = 0; ok && i < schedule->buffer_count; i++)
		ok = set_up_buffer(instance, i, piece);
	free(piece);
	return ok;
}

static bool check_guards(const struct instance *instance, size_t index)
{
	const struct buffer *buffer = &instance->schedule->buffers[index];
	const int64_t starts[] = { -GUARD_SIZE, (int64_t)buffer->size };
	unsigned char zone[GUARD_SIZE];

	for (size_t i = 0;
	     guard_size(instance) && instance->allocations[index] && i < COUNT_OF(starts); i++) {
		if (!instance_read(instance, index, (uint64_t)starts[i], zone, sizeof zone))
			return false;
		for (int64_t at = 0; at < GUARD_SIZE; at++)
			if (zone[at] != GUARD_BYTE)
				return device_fail(instance->device, FAILURE_FAULT,
						   "out-of-bounds write at offset %" PRId64
						   " of '%s', which has %" PRIu64 " bytes",
						   starts[i] + at, buffer_label(buffer),
						   buffer->size);
	}
	return true;
}

static bool find_function(struct instance *instance, const struct kernel *kernel,
			  uint64_t *function)
{
	uint64_t module;

	return load_module(instance, kernel, &module) &&
	       device_function(instance->device, module,
			       builder_entry(instance->builder, kernel)->symbol, function);
}

static bool take_hazards(struct instance *instance, size_t op)
{
	const struct cpu_hazards *hazards = device_hazards(instance->device);

	instance->hazards_are_cut |= hazards->is_cut;
	for (const struct cpu_hazard *found = hazards->items;
	     found < hazards->items + hazards->count; found++) {
		ARENA_PUSH(&instance->arena, instance->hazards,
			   ((struct instance_hazard){ op, *found }));
		if (!(instance->tolerated >> found->kind & 1))
			return device_fail_for(instance->device, found);
	}
	return true;
}

/* A kernel that was rewritten, or built in another way, has other lines. */
static bool note_coverage(const struct instance *instance, size_t index)
{
	struct coverage *coverage = instance->coverage ? instance->coverage[index] : NULL;

	return !coverage || is_rewritten(instance) ||
	       coverage->entry !=
		       builder_entry(instance->builder, instance->schedule->ops[index].kernel) ||
	       coverage_update(coverage, instance->device, instance->functions[index]);
}

bool instance_step(struct instance *instance, size_t index)
{
	const struct op *op = &instance->schedule->ops[index];
	bool ok =
		(!op->kernel || find_function(instance, op->kernel, &instance->functions[index])) &&
		device_step(instance->device, op, instance->functions[index], instance->addresses,
			    &instance->costs[index]) &&
		take_hazards(instance, index) && note_coverage(instance, index);

	for (size_t i = 0; ok && op->kernel && i < op->ref_count; i++) {
		instance->may_hold_maps |= op->refs[i].arg == ARG_OF_MAP;
		ok = check_guards(instance, op->refs[i].buffer);
	}
	if (!ok)
		instance->failed = op;
	return ok;
}

bool instance_finish(struct instance *instance)
{
	bool ok = true;

	for (size_t i = 0; ok && i < instance->schedule->op_count; i++)
		ok = instance_step(instance, i);
	/* A write far out of bounds can land beside a buffer that its launch was not given. */
	for (size_t i = 0; ok && i < instance->schedule->buffer_count; i++)
		ok = check_guards(instance, i);
	return ok;
}

bool instance_run(struct instance *instance)
{
	return instance_set_up(instance) && instance_finish(instance);
}

static bool is_own_address(const struct instance *instance, uint64_t address)
{
	for (size_t i = 0; address >> 32 && i < instance->schedule->buffer_count; i++)
		if (address - instance->addresses[i] < instance->schedule->buffers[i].size)
			return true;
	return false;
}

/* An encoded map starts with its tensor's address. */
static void hide_maps(const struct instance *instance, size_t buffer, uint64_t offset, char *bytes,
		      size_t size)
{
	for (size_t at = -offset % TENSOR_MAP_ALIGNMENT; at + TENSOR_MAP_BYTES <= size;
	     at += TENSOR_MAP_ALIGNMENT)
		if (is_own_address(instance, dtype_load(DTYPE_U64, bytes + at, 0)))
			seed_fill(&instance->seeds[buffer],
				  instance->schedule->buffers[buffer].dtype, instance->outliers,
				  offset + at, bytes + at, TENSOR_MAP_BYTES);
}

bool instance_read(const struct instance *instance, size_t buffer, uint64_t offset, void *bytes,
		   size_t size)
{
	if (!device_read(instance->device, instance->addresses[buffer] + offset, bytes, size))
		return false;
	if (instance->may_hold_maps && offset < instance->schedule->buffers[buffer].size)
		hide_maps(instance, buffer, offset, bytes, size);
	return true;
}

uint64_t instance_untouched(const struct instance *instance, size_t buffer, uint64_t offset)
{
	struct seeded_range range;
	uint64_t end;

	return is_patterned(instance, buffer, offset, &range) &&
			       device_check_seed(instance->device, &range, &end)
		       ? end - offset
		       : 0;
}

bool instance_was_sampled(const struct instance *instance)
{
	for (size_t i = 0; instance->costs && i < instance->schedule->op_count; i++)
		if (instance->costs[i].sampled)
			return true;
	return false;
}

struct instance instance_like(const struct instance *instance)
{
	return (struct instance){ .device = instance->device,
				  .builder = instance->builder,
				  .schedule = instance->schedule,
				  .seeds = instance->seeds,
				  .tolerated = instance->tolerated,
				  .coverage = instance->coverage,
				  .outliers = instance->outliers };
}

void instance_release(struct instance *instance)
{
	for (size_t i = 0; instance->allocations && i < instance->schedule->buffer_count; i++)
		if (instance->allocations[i])
			device_free(instance->device, instance->allocations[i]);
	VEC_EACH (module, instance->loaded)
		device_unload(instance->device, *module);
	map_release(&instance->modules);
	arena_release(&instance->arena);
	*instance = instance_like(instance);
}
