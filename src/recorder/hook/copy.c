#include "recorder/hook/copy.h"

#include "recorder/hook/memory.h"
#include "recorder/hook/tensor_maps.h"

/* Each row of a strided copy or fill becomes an operation of its own. */
enum { MAX_ROWS = 1024 };

enum { HOST = CU_MEMORYTYPE_HOST, DEVICE = CU_MEMORYTYPE_DEVICE, EITHER = CU_MEMORYTYPE_UNIFIED };

static const char unknown_memory[] = "a copy or fill of memory that no recorded call allocated";

/* One end of a row. Pinned memory is the host's. */
struct place {
	uint64_t address;
	struct memory *memory; /* NULL on the host */
};

/* False if the bytes are the device's, but in no allocation that is known. */
static bool locate(struct place *place, uint64_t address, size_t size, int type)
{
	struct memory *memory = memory_at(address);
	int said = HOST;

	if (memory && address == memory->start + memory->size)
		memory = NULL;
	if (!memory && type == EITHER)
		DRIVER(cuPointerGetAttribute, &said, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
	if (!memory && (type == DEVICE || said == DEVICE) && !(memory = memory_discover(address)))
		return false;
	*place = (struct place){ address, memory && memory->kind != MEMORY_PINNED ? memory : NULL };
	if (place->memory)
		memory_announce(memory);
	return !place->memory || size <= memory->start + memory->size - address;
}

static void add_place(const struct place *place)
{
	event_number(place->memory->id);
	event_number(place->address - place->memory->start);
}

static void record_row(const CUDA_MEMCPY3D *copy, size_t y, size_t z, size_t size)
{
	struct place to, from;
	struct contents contents = { 0 };

	if (!locate(&to, copy_end_row(&copy->to, y, z), size, copy->to.memory_type) ||
	    !locate(&from, copy_end_row(&copy->from, y, z), size, copy->from.memory_type)) {
		journal_gap(unknown_memory);
		return;
	}
	if ((!to.memory && !from.memory) || external_transfer(to.memory, from.memory, size))
		return;
	if (to.memory)
		memory_record_mapped(to.memory);
	if (from.memory)
		memory_record_mapped(from.memory);
	else
		contents = memory_record_contents(
			to.address, (struct span){ (char *)(uintptr_t)from.address, size });
	if (to.memory && from.memory)
		tensor_maps_copy(to.address, from.address, size);
	event_begin(!from.memory ? EVENT_WRITE : !to.memory ? EVENT_READ : EVENT_COPY);
	if (to.memory)
		add_place(&to);
	if (from.memory)
		add_place(&from);
	event_number(size);
	if (!from.memory)
		event_contents(contents);
	event_end();
}

static bool is_dense(const CUDA_MEMCPY3D *copy, const struct copy_end *end)
{
	return (copy->height == 1 && copy->depth == 1) ||
	       (end->pitch == copy->width && (copy->depth == 1 || end->height == copy->height));
}

void copy_record(const CUDA_MEMCPY3D *copy)
{
	size_t rows = copy->height * copy->depth;

	if (!rows || !copy->width)
		return;
	journal_note_context();
	if (copy->to.memory_type == CU_MEMORYTYPE_ARRAY ||
	    copy->from.memory_type == CU_MEMORYTYPE_ARRAY)
		journal_gap("a copy to or from a CUDA array");
	else if (is_dense(copy, &copy->to) && is_dense(copy, &copy->from))
		record_row(copy, 0, 0, copy->width * rows);
	else if (rows > MAX_ROWS)
		journal_gap("a strided copy of over 1024 rows");
	else
		for (size_t row = 0; row < rows; row++)
			record_row(copy, row % copy->height, row / copy->height, copy->width);
}

void fill_record(const CUDA_MEMSET_NODE_PARAMS *fill)
{
	size_t size = fill->width * fill->element_size, rows = fill->height;
	struct place to;

	if (fill->pitch == size && rows) {
		size *= rows;
		rows = 1;
	}
	journal_note_context();
	if (rows > MAX_ROWS) {
		journal_gap("a strided fill of over 1024 rows");
		return;
	}
	for (size_t row = 0; size && row < rows; row++) {
		if (!locate(&to, fill->to + row * fill->pitch, size, DEVICE)) {
			journal_gap(unknown_memory);
		} else if (to.memory && !external_transfer(to.memory, NULL, size)) {
			memory_record_mapped(to.memory);
			tensor_maps_forget(to.address, size);
			event_begin(EVENT_FILL);
			add_place(&to);
			event_number(size);
			event_number(fill->element_size);
			event_number(fill->value);
			event_end();
		}
	}
}

/* For a call that returns only when the copy is done. It is never captured into a graph. */
static void record_waiting(const CUDA_MEMCPY3D *copy)
{
	copy_record(copy);
	if (copy->to.memory_type != DEVICE)
		memory_record_wait();
}

static void record_batch(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		copy_record(
			(CUDA_MEMCPY3D[]){ copy_linear(EITHER, to[i], EITHER, from[i], sizes[i]) });
}

#define HOOK_COPIES(name, async_name, copy)                                                        \
	HOOK_AFTER(name, record_waiting((CUDA_MEMCPY3D[]){ copy }))                                \
	HOOK_WORK(async_name, stream, copy_record((CUDA_MEMCPY3D[]){ copy }))
#define HOOK_FILLS(name, async_name, fill)                                                         \
	HOOK_AFTER(name, fill_record(&fill))                                                       \
	HOOK_WORK(async_name, stream, fill_record(&fill))

COPY_CALLS(HOOK_COPIES)
FILL_CALLS(HOOK_FILLS)
HOOK_COPIES(cuMemcpyPeer, cuMemcpyPeerAsync, LINEAR_COPY(DEVICE, DEVICE))
HOOK_COPIES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, *copy)
HOOK_AFTER(cuMemcpy2DUnaligned_v2, record_waiting((CUDA_MEMCPY3D[]){ copy_from_flat(copy) }))
HOOK_WORK(cuMemcpyBatchAsync, stream, record_batch(to, from, sizes, count))
HOOK_WORK(cuMemcpyBatchAsync_v2, stream, record_batch(to, from, sizes, count))

HOOK_AFTER(cuMemcpyAtoD_v2, journal_gap("a copy to or from a CUDA array"))
HOOK_AFTER(cuMemcpyDtoA_v2, journal_gap("a copy to or from a CUDA array"))
HOOK_WORK(cuMemcpy3DBatchAsync, stream, journal_gap("a batch of 3D copies"))
HOOK_WORK(cuMemcpy3DBatchAsync_v2, stream, journal_gap("a batch of 3D copies"))
HOOK_WORK(cuStreamWriteValue32_v2, stream, journal_gap("a stream memory operation"))
HOOK_WORK(cuStreamWriteValue64_v2, stream, journal_gap("a stream memory operation"))
HOOK_WORK(cuStreamBatchMemOp_v2, stream, journal_gap("a stream memory operation"))
HOOK_AFTER(cuLaunch, journal_gap("a launch by the obsolete cuLaunch"))
HOOK_AFTER(cuLaunchGrid, journal_gap("a launch by the obsolete cuLaunchGrid"))
HOOK_WORK(cuLaunchGridAsync, stream, journal_gap("a launch by the obsolete cuLaunchGrid"))
HOOK_AFTER(cuLaunchCooperativeKernelMultiDevice, journal_gap("a launch on several devices at once"))
