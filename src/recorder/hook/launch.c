#include "recorder/hook/launch.h"

#include <stdio.h>
#include <stdlib.h>

#include "recorder/hook/memory.h"
#include "recorder/hook/tensor_maps.h"

/* Attributes that tune a launch without changing what it computes. The limit on dynamic shared
 * memory is not among them: it follows from the launch. */
static const struct {
	const char *name;
	int of_launch, of_function; /* 0 where there is none */
} hints[] = {
	{ "carveout", CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
	  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT },
	{ "cluster_policy", CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
	  CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE },
	{ "large_cluster", 0, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED },
	{ "overlap", CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 0 },
	{ "priority", CU_LAUNCH_ATTRIBUTE_PRIORITY, 0 },
	{ "sync_domain", CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 0 },
};

void launch_release(struct launch *launch)
{
	free(launch->arguments);
	launch->arguments = NULL;
}

static char *copy_arguments(const struct function *function, void **params, void **extra)
{
	size_t size = 0, packed_size;
	const char *packed = launch_extra_buffer(extra, &packed_size);

	if (function->param_count < 0 || (function->param_count && !params && !packed))
		return NULL;
	for (int i = 0; i < function->param_count; i++)
		if (function->params[i].offset + function->params[i].size > size)
			size = function->params[i].offset + function->params[i].size;
	char *arguments = journal_allocate(size, 1);

	if (arguments && !params && packed)
		memcpy(arguments, packed, packed_size < size ? packed_size : size);
	for (int i = 0; arguments && params && i < function->param_count; i++)
		if (params[i])
			memcpy(arguments + function->params[i].offset, params[i],
			       function->params[i].size);
	return arguments;
}

void launch_set(struct launch *launch, const CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
	launch_release(launch);
	launch->function = params->function ? function_for_launch(params->function) : NULL;
	memcpy(launch->grid, params->grid, sizeof launch->grid);
	memcpy(launch->block, params->block, sizeof launch->block);
	launch->shared = params->shared;
	if (launch->function)
		launch->arguments = copy_arguments(launch->function, params->params, params->extra);
}

void launch_set_attribute(struct launch *launch, int id, const CUlaunchAttributeValue *value)
{
	if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
		memcpy(launch->cluster, value->numbers, sizeof launch->cluster);
	} else if (id > 0 && id < LAUNCH_ATTRIBUTES) {
		launch->attributes[id] = (int)value->numbers[0];
		launch->attributes_set |= 1u << id;
	}
}

static struct span argument(const struct launch *launch, int index)
{
	const struct image_param *param = &launch->function->params[index];

	return (struct span){ launch->arguments + param->offset, param->size };
}

static int argument_count(const struct launch *launch)
{
	return launch->arguments ? launch->function->param_count : 0;
}

/* A place in a search through an argument, which starts with all zeros. */
struct pointer {
	size_t at, next;
	uint64_t address;
	struct memory *memory;
	const struct encoded_map *map; /* or NULL: the tensor map that holds it */
};

/* Any aligned word that lies in an allocation is taken for a pointer. */
static bool next_pointer(struct span bytes, struct pointer *found)
{
	while (found->next + 8 <= bytes.size) {
		found->at = found->next;
		found->map = tensor_maps_find(bytes, found->at);
		found->next += found->map ? TENSOR_MAP_BYTES : 8;
		memcpy(&found->address,
		       found->map ? (const char *)&found->map->address : bytes.data + found->at, 8);
		found->memory = bytes.size == 8 || found->map ? memory_discover(found->address)
							      : memory_at(found->address);
		if (found->memory)
			return true;
	}
	return false;
}

/* From `stored` on, the next map in memory that the launch is given, or in its module. */
static const struct stored_map *next_stored_map(const struct launch *launch,
						const struct stored_map *stored)
{
	for (; stored; stored = stored->next) {
		const struct memory *holder = memory_at(stored->at);

		if (!holder || !memory_at(stored->map->address))
			continue;
		if (holder->module && holder->module == launch->function->module)
			return stored;
		for (int i = 0; i < argument_count(launch); i++)
			for (struct pointer found = { 0 };
			     next_pointer(argument(launch, i), &found);)
				if (found.memory == holder)
					return stored;
	}
	return NULL;
}

#define EACH_STORED_MAP(stored, launch)                                                            \
	for (const struct stored_map *stored = next_stored_map(launch, tensor_maps_stored());      \
	     stored; stored = next_stored_map(launch, (stored)->next))

static size_t count_stored_maps(const struct launch *launch)
{
	size_t count = 0;

	EACH_STORED_MAP(stored, launch)
	count++;
	return count;
}

static void visit_memory(const struct launch *launch, void (*visit)(struct memory *, CUstream),
			 CUstream stream)
{
	for (int i = 0; i < argument_count(launch); i++)
		for (struct pointer found = { 0 }; next_pointer(argument(launch, i), &found);)
			visit(found.memory, stream);
	/* A visit may record memory, which changes the list. */
	size_t count = count_stored_maps(launch);
	uint64_t *tensors = count ? journal_allocate(count, sizeof *tensors) : NULL;

	count = 0;
	EACH_STORED_MAP(stored, launch)
	if (tensors)
		tensors[count++] = stored->map->address;
	for (size_t i = 0; i < count; i++)
		visit(memory_at(tensors[i]), stream);
	free(tensors);
}

static void record_input(struct memory *memory, CUstream stream)
{
	memory_record_mapped(memory);
	external_record_input(memory, stream);
}

void launch_record_inputs(const struct launch *launch, CUstream stream)
{
	if (launch->function && !launch->function->is_library)
		visit_memory(launch, record_input, stream);
}

static void note_use(struct memory *memory, CUstream stream)
{
	(void)stream;
	memory_announce(memory);
	memory->external.unread = true;
}

static void note_library_use(struct memory *memory, CUstream stream)
{
	(void)stream;
	external_write(memory);
}

static void add_place(uint64_t address)
{
	const struct memory *memory = memory_at(address);

	event_number(memory->id);
	event_number(address - memory->start);
}

static void add_map(const struct encoded_map *map)
{
	event_bytes(map ? (struct span){ (const char *)&map->arguments, sizeof map->arguments }
			: span_of(""));
}

static void add_argument(struct span bytes)
{
	uint64_t count = 0;

	event_bytes(bytes);
	for (struct pointer found = { 0 }; next_pointer(bytes, &found);)
		count++;
	event_number(count);
	for (struct pointer found = { 0 }; next_pointer(bytes, &found);) {
		event_number(found.at);
		add_place(found.address);
		add_map(found.map);
	}
}

static void add_stored_maps(const struct launch *launch)
{
	event_number(count_stored_maps(launch));
	EACH_STORED_MAP(stored, launch)
	{
		add_place(stored->at);
		add_place(stored->map->address);
		add_map(stored->map);
	}
}

static void add_hints(const struct launch *launch)
{
	const struct function *function = launch->function;
	char text[256] = "";
	size_t used = 0;

	for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
		int ours = hints[i].of_launch, its = hints[i].of_function, value;

		if (ours && launch->attributes_set >> ours & 1)
			value = launch->attributes[ours];
		else if (its && function->attributes_set >> its & 1)
			value = function->attributes[its];
		else
			continue;
		used += (size_t)snprintf(text + used, sizeof text - used, "%s%s=%d",
					 used ? " " : "", hints[i].name, value);
	}
	event_text(text);
}

void launch_record(const struct launch *launch, bool alone)
{
	if (!launch->function)
		return;
	journal_note_context();
	uint64_t id = function_announce(launch->function);
	const int *required =
		launch->function->attributes + CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
	bool is_library = launch->function->is_library;
	bool is_external = is_library && alone && !journal_control()->no_execute;
	int count = is_library ? 0 : argument_count(launch);

	if (is_external) {
		visit_memory(launch, note_library_use, NULL);
		external_library_launch();
	} else if (!is_library) {
		visit_memory(launch, note_use, NULL);
		EACH_STORED_MAP(stored, launch) /* a variable is not among the arguments */
		memory_announce(memory_at(stored->at));
	}
	event_begin(EVENT_LAUNCH);
	event_number(id);
	for (size_t i = 0; i < 3; i++)
		event_number(launch->grid[i]);
	for (size_t i = 0; i < 3; i++)
		event_number(launch->block[i]);
	event_number(launch->shared);
	for (size_t i = 0; i < 3; i++)
		event_number(launch->cluster[0] ? launch->cluster[i] : (unsigned)required[i]);
	event_number(launch->attributes[CU_LAUNCH_ATTRIBUTE_COOPERATIVE] != 0);
	add_hints(launch);
	event_number(is_external);
	event_number(launch->arguments && !is_library);
	event_number((uint64_t)count);
	for (int i = 0; i < count; i++)
		add_argument(argument(launch, i));
	if (is_library)
		event_number(0);
	else
		add_stored_maps(launch);
	event_end();
}

/* Returns whether to make the real call. A launch that goes into a graph is left empty. */
static bool before_launch(void *real, struct launch *launch,
			  const CUDA_KERNEL_NODE_PARAMS_v1 *params, CUstream stream)
{
	if (!params->function || !driver_enter_work(real, CUDA_SUCCESS, stream))
		return true;
	launch_set(launch, params);
	if (launch->function && !launch->function->is_library)
		external_wait(stream);
	launch_record_inputs(launch, stream);
	journal_unlock();
	return !journal_control()->no_execute;
}

static int after_launch(struct launch *launch, int result)
{
	journal_lock();
	if (result == CUDA_SUCCESS ||
	    driver_explain_failure(launch->function ? launch->function->name : NULL))
		launch_record(launch, true);
	journal_unlock();
	launch_release(launch);
	return result;
}

/* Makes the real call, with the hook's variable `launch` recorded around it. */
#define LAUNCH(name, shape, stream)                                                                \
	after_launch(&launch, before_launch(real, &launch, shape, stream) ? real(CALL_ARGS(name))  \
									  : CUDA_SUCCESS)

HOOK(cuLaunchKernel)
{
	struct launch launch = { 0 };

	return LAUNCH(cuLaunchKernel, PLAIN_LAUNCH(extra), stream);
}

HOOK(cuLaunchCooperativeKernel)
{
	struct launch launch = { .attributes[CU_LAUNCH_ATTRIBUTE_COOPERATIVE] = 1 };

	return LAUNCH(cuLaunchCooperativeKernel, PLAIN_LAUNCH(NULL), stream);
}

HOOK(cuLaunchKernelEx)
{
	struct launch launch = { 0 };

	if (!config)
		return real(config, function, params, extra);
	for (unsigned i = 0; config->attributes && i < config->attribute_count; i++)
		launch_set_attribute(&launch, config->attributes[i].id,
				     &config->attributes[i].value);
	return LAUNCH(cuLaunchKernelEx, CONFIGURED_LAUNCH, config->stream);
}
