#include "replay/instance.h"

/* Entries of one program share a module, and so its variables; no two instances do. */
static bool load_module(struct instance *instance, const struct build *build, uint64_t *out)
{
	uint64_t *module = map_get(&instance->modules, digest_span(&build->key));

	if (!module) {
		module = ARENA_NEW(&instance->arena, uint64_t, 1);
		if (!device_load(instance->device, build->cubin, build->ptx, module))
			return false;
		*map_slot(&instance->modules, digest_span(&build->key)) = module;
		VEC_PUSH(instance->loaded, *module);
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

static bool set_up_buffer(struct instance *instance, size_t index, char *piece)
{
	const struct buffer *buffer = &instance->schedule->buffers[index];
	uint64_t *address = &instance->addresses[index];
	const struct kernel *owner = owner_of(instance->schedule, index);
	uint64_t module;
	bool ok = owner ? load_module(instance, builder_get(instance->builder, owner), &module) &&
				  device_global(instance->device, module, buffer->global, address)
			: !buffer->size || device_allocate(instance->device, buffer->size, address);

	if (owner && !buffer->contents.data)
		return ok;
	for (uint64_t at = 0; ok && at < buffer->size; at += PIECE_SIZE) {
		size_t size = MIN_OF(buffer->size - at, PIECE_SIZE);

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
	instance->costs = ARENA_NEW(&instance->arena, struct launch_cost, schedule->op_count);
	for (size_t i = 0; ok && i < schedule->buffer_count; i++)
		ok = set_up_buffer(instance, i, piece);
	free(piece);
	return ok;
}

static bool launch(struct instance *instance, const struct op *op, struct launch_cost *cost)
{
	const struct build *build = builder_get(instance->builder, op->kernel);
	uint64_t module, function;

	return load_module(instance, build, &module) &&
	       device_function(instance->device, module, build_entry(build, op->kernel)->symbol,
			       &function) &&
	       device_launch(instance->device, function, op, instance->addresses, cost);
}

static uint64_t address_of(const struct instance *instance, const struct reference *ref)
{
	return instance->addresses[ref->buffer] + ref->offset;
}

static bool fill(const struct instance *instance, const struct op *op)
{
	struct span value = op->args[0].bytes;
	size_t piece_size = MIN_OF(op->size, PIECE_SIZE);
	char *piece = xreallocarray(NULL, piece_size, 1);
	bool ok = true;

	for (size_t at = 0; at < piece_size; at += value.size)
		memcpy(piece + at, value.data, value.size);
	for (uint64_t at = 0; ok && at < op->size; at += piece_size)
		ok = device_write(instance->device, address_of(instance, op->refs) + at,
				  (struct span){ piece, MIN_OF(op->size - at, piece_size) });
	free(piece);
	return ok;
}

bool instance_step(struct instance *instance, size_t index)
{
	const struct op *op = &instance->schedule->ops[index];
	bool ok;

	if (op->kind == OP_LAUNCH)
		ok = launch(instance, op, &instance->costs[index]);
	else if (op->kind == OP_FILL)
		ok = fill(instance, op);
	else
		ok = !op->size || device_copy(instance->device, address_of(instance, &op->refs[0]),
					      address_of(instance, &op->refs[1]), op->size);
	if (!ok)
		instance->failed = op;
	return ok;
}

bool instance_run(struct instance *instance)
{
	bool ok = instance_set_up(instance);

	for (size_t i = 0; ok && i < instance->schedule->op_count; i++)
		ok = instance_step(instance, i);
	return ok;
}

bool instance_read(const struct instance *instance, size_t buffer, uint64_t offset, void *bytes,
		   size_t size)
{
	return device_read(instance->device, instance->addresses[buffer] + offset, bytes, size);
}

void instance_release(struct instance *instance)
{
	for (size_t i = 0; instance->addresses && i < instance->schedule->buffer_count; i++)
		if (instance->addresses[i] && !owner_of(instance->schedule, i))
			device_free(instance->device, instance->addresses[i]);
	VEC_EACH (module, instance->loaded)
		device_unload(instance->device, *module);
	VEC_RELEASE(instance->loaded);
	map_release(&instance->modules);
	arena_release(&instance->arena);
	instance->addresses = NULL;
	instance->costs = NULL;
	instance->failed = NULL;
}
