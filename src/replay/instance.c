#include "replay/instance.h"

static bool set_up_buffer(struct instance *instance, size_t index, char *piece)
{
	const struct buffer *buffer = &instance->schedule->buffers[index];
	uint64_t *address = &instance->addresses[index];
	bool ok = !buffer->size || device_allocate(instance->device, buffer->size, address);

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

/* Entries of one program share a module, and so its variables; no two instances do. */
static bool launch(struct instance *instance, const struct op *op, struct launch_cost *cost)
{
	const struct build *build = builder_get(instance->builder, op->kernel);
	uint64_t *module = map_get(&instance->modules, digest_span(&build->key)), function;

	if (!module) {
		module = ARENA_NEW(&instance->arena, uint64_t, 1);
		if (!device_load(instance->device, build->cubin, build->ptx, module))
			return false;
		*map_slot(&instance->modules, digest_span(&build->key)) = module;
		VEC_PUSH(instance->loaded, *module);
	}
	return device_function(instance->device, *module, build_entry(build, op->kernel)->symbol,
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
		if (instance->addresses[i])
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
