/* device_calls.c - the executor's calls, as worker/protocol.h words them. */
#include "launch/device_link.h"

/* For calls that give a number, or nothing if `number` is NULL. */
static bool finish_call(struct device *device, uint64_t *number)
{
	device_exchange(device, CALL_SECONDS);
	if (number)
		*number = wire_get_number(&device->reply);
	return device_end(device);
}

/* After the exchange, for calls whose last field has so many bytes. */
static bool finish_with_bytes(struct device *device, void *bytes, size_t size)
{
	struct span got = wire_get_span(&device->reply);

	memcpy(bytes, got.data, MIN_OF(size, got.size));
	return device_end(device) &&
	       (got.size == size ||
		device_fail(device, FAILURE_CRASH, "the executor's reply was short"));
}

bool device_load(struct device *device, struct span cubin, struct span ptx, uint64_t *module)
{
	struct wire *request = device_begin(device, CALL_LOAD);

	wire_put_span(request, cubin);
	wire_put_span(request, ptx);
	device_exchange(device, CALL_SECONDS);
	*module = wire_get_number(&device->reply);
	bool from_ptx = wire_get_number(&device->reply);

	if (!device_end(device))
		return false;
	device->facts.recompiled |= device->facts.is_gpu && from_ptx && cubin.size;
	return true;
}

bool device_unload(struct device *device, uint64_t module)
{
	wire_put_number(device_begin(device, CALL_UNLOAD), module);
	return finish_call(device, NULL);
}

static bool look_up(struct device *device, enum call call, uint64_t module, const char *symbol,
		    uint64_t *found)
{
	struct wire *request = device_begin(device, call);

	wire_put_number(request, module);
	wire_put_text(request, symbol);
	return finish_call(device, found);
}

bool device_function(struct device *device, uint64_t module, const char *symbol, uint64_t *function)
{
	return look_up(device, CALL_FUNCTION, module, symbol, function);
}

bool device_global(struct device *device, uint64_t module, const char *symbol, uint64_t *address)
{
	return look_up(device, CALL_GLOBAL, module, symbol, address);
}

bool device_allocate(struct device *device, uint64_t size, uint64_t *address)
{
	wire_put_number(device_begin(device, CALL_ALLOCATE), size);
	return finish_call(device, address);
}

bool device_free(struct device *device, uint64_t address)
{
	wire_put_number(device_begin(device, CALL_FREE), address);
	return finish_call(device, NULL);
}

bool device_write(struct device *device, uint64_t address, struct span bytes)
{
	struct wire *request = device_begin(device, CALL_WRITE);

	wire_put_number(request, address);
	wire_put_span(request, bytes);
	return finish_call(device, NULL);
}

bool device_read(struct device *device, uint64_t address, void *bytes, size_t size)
{
	struct wire *request = device_begin(device, CALL_READ);

	wire_put_number(request, address);
	wire_put_number(request, size);
	device_exchange(device, CALL_SECONDS);
	return finish_with_bytes(device, bytes, size);
}

static void put_range(struct wire *request, const struct seeded_range *range)
{
	wire_put_number(request, range->address);
	wire_put_number(request, range->offset);
	wire_put_number(request, range->end);
	wire_put_span(request,
		      (struct span){ (const char *)&range->pattern, sizeof range->pattern });
}

bool device_seed(struct device *device, const struct seeded_range *range)
{
	put_range(device_begin(device, CALL_SEED), range);
	return finish_call(device, NULL);
}

bool device_check_seed(struct device *device, const struct seeded_range *range, uint64_t *offset)
{
	put_range(device_begin(device, CALL_CHECK_SEED), range);
	return finish_call(device, offset);
}

static void put_arguments(struct wire *request, const struct op *op, const uint64_t *addresses)
{
	const struct reference *ref = op->refs, *last = ref + op->ref_count;

	wire_put_number(request, op->arg_count);
	for (size_t i = 0; i < op->arg_count; i++) {
		char *bytes = wire_put_room(request, op->args[i].bytes.size);

		if (!bytes)
			die("out of memory");
		memcpy(bytes, op->args[i].bytes.data, op->args[i].bytes.size);
		for (; ref < last && ref->arg == i; ref++) {
			uint64_t pointer = addresses[ref->buffer] + ref->offset;

			memcpy(bytes + ref->at, &pointer, sizeof pointer);
		}
	}
}

static void put_tensor_maps(struct wire *request, const struct op *op, const uint64_t *addresses)
{
	const struct reference *end = op->refs + op->ref_count;
	size_t count = 0;

	for (const struct reference *ref = op->refs; ref < end; ref++)
		count += ref->map != NULL;
	wire_put_number(request, count);
	for (const struct reference *ref = op->refs; ref < end; ref++) {
		bool is_stored = ref->arg == ARG_OF_MAP;

		if (!ref->map)
			continue;
		wire_put_number(request, is_stored ? op->arg_count : ref->arg);
		wire_put_number(request,
				is_stored ? addresses[ref[-1].buffer] + ref[-1].offset : ref->at);
		wire_put_number(request, addresses[ref->buffer] + ref->offset);
		wire_put_span(request, (struct span){ (const char *)ref->map, sizeof *ref->map });
	}
}

static void put_sizes(struct wire *request, const uint32_t sizes[3])
{
	for (int i = 0; i < 3; i++)
		wire_put_number(request, sizes[i]);
}

static void put_copy(struct wire *request, struct copy copy)
{
	wire_put_number(request, STEP_COPY);
	wire_put_number(request, copy.to);
	wire_put_number(request, copy.size);
	wire_put_number(request, copy.from);
}

static void put_step(struct wire *request, const struct op *op, uint64_t function,
		     const uint64_t *addresses)
{
	uint64_t to =
		op->kind == OP_LAUNCH ? 0 : addresses[op->refs[0].buffer] + op->refs[0].offset;

	if (op->kind == OP_COPY) {
		put_copy(request,
			 (struct copy){ to, addresses[op->refs[1].buffer] + op->refs[1].offset,
					op->size });
	} else if (op->kind == OP_FILL) {
		wire_put_number(request, STEP_FILL);
		wire_put_number(request, to);
		wire_put_number(request, op->size);
		wire_put_span(request, op->args[0].bytes);
	} else {
		wire_put_number(request, STEP_LAUNCH);
		wire_put_number(request, function);
		put_sizes(request, op->grid);
		put_sizes(request, op->block);
		wire_put_number(request, op->shared);
		put_sizes(request, op->cluster);
		wire_put_number(request, op->cooperative);
		put_arguments(request, op, addresses);
		put_tensor_maps(request, op, addresses);
	}
}

bool device_copy(struct device *device, struct copy copy)
{
	put_copy(device_begin(device, CALL_STEP), copy);
	return finish_call(device, NULL);
}

bool device_step(struct device *device, const struct op *op, uint64_t function,
		 const uint64_t *addresses, struct launch_cost *cost)
{
	double start = wire_now();

	put_step(device_begin(device, CALL_STEP), op, function, addresses);
	device_exchange(device, device->settings->launch_timeout);
	if (!device_end(device))
		return false;
	memcpy(cost->counts, device->report.counts, sizeof cost->counts);
	cost->gpu_seconds = device->facts.is_gpu ? wire_now() - start : 0;
	cost->sampled = device->report.blocks_run < device->report.blocks_launched;
	return true;
}

bool device_occupancy(struct device *device, const struct op *op, uint64_t function,
		      double *occupancy)
{
	struct wire *request = device_begin(device, CALL_OCCUPANCY);
	uint64_t threads = (uint64_t)op->block[0] * op->block[1] * op->block[2], millionths = 0;

	wire_put_number(request, function);
	wire_put_number(request, threads);
	wire_put_number(request, op->shared);
	bool ok = finish_call(device, &millionths);

	*occupancy = (double)millionths * 1e-6;
	return ok;
}

bool device_time(struct device *device, const struct timed_run *run, double *seconds)
{
	struct wire *request = device_begin(device, CALL_TIME);
	size_t count = run->schedule->op_count;
	float *milliseconds = xcalloc(count, sizeof *milliseconds);

	wire_put_number(request, run->restore_count);
	for (size_t i = 0; i < run->restore_count; i++)
		put_copy(request, run->restores[i]);
	wire_put_number(request, count);
	for (size_t i = 0; i < count; i++)
		put_step(request, &run->schedule->ops[i], run->functions[i], run->addresses);
	device_exchange(device, CALL_SECONDS + device->settings->launch_timeout * (double)count);
	bool gave_up = wire_get_number(&device->reply);
	bool ok =
		finish_with_bytes(device, milliseconds, count * sizeof *milliseconds) &&
		(!gave_up ||
		 device_fail(
			 device, FAILURE_LIMIT,
			 "the host took over a second to queue the launches, so their times would include its delay"));

	for (size_t i = 0; i < count; i++)
		seconds[i] = milliseconds[i] * 1e-3;
	free(milliseconds);
	return ok;
}
