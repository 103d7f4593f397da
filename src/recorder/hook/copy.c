#include "recorder/hook/copy.h"

#include "recorder/hook/memory.h"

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
		(void)DRIVER_ANSWERS(cuPointerGetAttribute, &said, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
				     address);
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
	if (!to.memory && !from.memory)
		return;
	if (to.memory)
		memory_record_mapped(to.memory);
	if (from.memory)
		memory_record_mapped(from.memory);
	else
		contents = memory_record_contents(
			(struct span){ (char *)(uintptr_t)from.address, size });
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
		} else if (to.memory) {
			memory_record_mapped(to.memory);
			event_begin(EVENT_FILL);
			add_place(&to);
			event_number(size);
			event_number(fill->element_size);
			event_number(fill->value);
			event_end();
		}
	}
}

/* Marks a call that returns only when the copy is done. It is never captured into a graph. */
#define WAITS CU_STREAM_LEGACY, true
#define ON(stream) stream, false

static int copied(void *real, int result, CUDA_MEMCPY3D copy, CUstream stream, bool waits)
{
	if (driver_enter_work(real, result, stream)) {
		copy_record(&copy);
		if (waits && copy.to.memory_type != DEVICE)
			memory_record_wait();
		journal_unlock();
	}
	return result;
}

static int filled(void *real, int result, CUDA_MEMSET_NODE_PARAMS fill, CUstream stream)
{
	if (driver_enter_work(real, result, stream)) {
		fill_record(&fill);
		journal_unlock();
	}
	return result;
}

static int left_a_gap(void *real, int result, const char *words, CUstream stream)
{
	if (driver_enter_work(real, result, stream)) {
		journal_gap(words);
		journal_unlock();
	}
	return result;
}

/* Host pointers are passed as device pointers are. */
#define HOOK_LINEAR(name, async_name, since, to_type, from_type)                                   \
	HOOK_PTDS(name, since, (uint64_t to, uint64_t from, size_t size), (to, from, size))        \
	{                                                                                          \
		return copied(real, real(to, from, size),                                          \
			      copy_linear(to_type, to, from_type, from, size), WAITS);             \
	}                                                                                          \
	HOOK_PTSZ(async_name, since, (uint64_t to, uint64_t from, size_t size, CUstream stream),   \
		  (to, from, size, stream))                                                        \
	{                                                                                          \
		return copied(real, real(to, from, size, stream),                                  \
			      copy_linear(to_type, to, from_type, from, size), ON(stream));        \
	}

HOOK_LINEAR(cuMemcpy, cuMemcpyAsync, 4000, EITHER, EITHER)
HOOK_LINEAR(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, 3020, DEVICE, HOST)
HOOK_LINEAR(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, 3020, HOST, DEVICE)
HOOK_LINEAR(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, 3020, DEVICE, DEVICE)

HOOK_PTDS(cuMemcpyPeer, 4000,
	  (uint64_t to, void *to_context, uint64_t from, void *from_context, size_t size),
	  (to, to_context, from, from_context, size))
{
	return copied(real, real(to, to_context, from, from_context, size),
		      copy_linear(DEVICE, to, DEVICE, from, size), WAITS);
}

HOOK_PTSZ(cuMemcpyPeerAsync, 4000,
	  (uint64_t to, void *to_context, uint64_t from, void *from_context, size_t size,
	   CUstream stream),
	  (to, to_context, from, from_context, size, stream))
{
	return copied(real, real(to, to_context, from, from_context, size, stream),
		      copy_linear(DEVICE, to, DEVICE, from, size), ON(stream));
}

#define HOOK_STRIDED(name, since, type, as_3d)                                                     \
	HOOK_PTDS(name, since, (const type *copy), (copy))                                         \
	{                                                                                          \
		int result = real(copy);                                                           \
                                                                                                   \
		return result ? result : copied(real, result, as_3d, WAITS);                       \
	}
#define HOOK_STRIDED_ASYNC(name, since, type, as_3d)                                               \
	HOOK_PTSZ(name, since, (const type *copy, CUstream stream), (copy, stream))                \
	{                                                                                          \
		int result = real(copy, stream);                                                   \
                                                                                                   \
		return result ? result : copied(real, result, as_3d, ON(stream));                  \
	}

HOOK_STRIDED(cuMemcpy2D_v2, 3020, CUDA_MEMCPY2D, copy_from_flat(copy))
HOOK_STRIDED(cuMemcpy2DUnaligned_v2, 3020, CUDA_MEMCPY2D, copy_from_flat(copy))
HOOK_STRIDED(cuMemcpy3D_v2, 3020, CUDA_MEMCPY3D, *copy)
HOOK_STRIDED(cuMemcpy3DPeer, 4000, CUDA_MEMCPY3D, *copy)
HOOK_STRIDED_ASYNC(cuMemcpy2DAsync_v2, 3020, CUDA_MEMCPY2D, copy_from_flat(copy))
HOOK_STRIDED_ASYNC(cuMemcpy3DAsync_v2, 3020, CUDA_MEMCPY3D, *copy)
HOOK_STRIDED_ASYNC(cuMemcpy3DPeerAsync, 4000, CUDA_MEMCPY3D, *copy)

static int copied_batch(void *real, int result, const uint64_t *to, const uint64_t *from,
			const size_t *sizes, size_t count, CUstream stream)
{
	for (size_t i = 0; result == CUDA_SUCCESS && i < count; i++)
		copied(real, result, copy_linear(EITHER, to[i], EITHER, from[i], sizes[i]),
		       ON(stream));
	return result;
}

HOOK_PTSZ(cuMemcpyBatchAsync, 12080,
	  (uint64_t * to, uint64_t *from, size_t *sizes, size_t count, void *hints, void *indexes,
	   size_t hint_count, size_t *failed, CUstream stream),
	  (to, from, sizes, count, hints, indexes, hint_count, failed, stream))
{
	return copied_batch(
		real, real(to, from, sizes, count, hints, indexes, hint_count, failed, stream), to,
		from, sizes, count, stream);
}

HOOK_PTSZ(cuMemcpyBatchAsync_v2, 13000,
	  (uint64_t * to, uint64_t *from, size_t *sizes, size_t count, void *hints, void *indexes,
	   size_t hint_count, CUstream stream),
	  (to, from, sizes, count, hints, indexes, hint_count, stream))
{
	return copied_batch(real, real(to, from, sizes, count, hints, indexes, hint_count, stream),
			    to, from, sizes, count, stream);
}

#define FILL(to, pitch, value, width, height)                                                      \
	((CUDA_MEMSET_NODE_PARAMS){ to, pitch, value, sizeof(value), width, height })

#define HOOK_FILLS(bits, type)                                                                     \
	HOOK_PTDS(cuMemsetD##bits##_v2, 3020, (uint64_t to, type value, size_t count),             \
		  (to, value, count))                                                              \
	{                                                                                          \
		return filled(real, real(to, value, count), FILL(to, 0, value, count, 1),          \
			      CU_STREAM_LEGACY);                                                   \
	}                                                                                          \
	HOOK_PTSZ(cuMemsetD##bits##Async, 3020,                                                    \
		  (uint64_t to, type value, size_t count, CUstream stream),                        \
		  (to, value, count, stream))                                                      \
	{                                                                                          \
		return filled(real, real(to, value, count, stream), FILL(to, 0, value, count, 1),  \
			      stream);                                                             \
	}                                                                                          \
	HOOK_PTDS(cuMemsetD2D##bits##_v2, 3020,                                                    \
		  (uint64_t to, size_t pitch, type value, size_t width, size_t height),            \
		  (to, pitch, value, width, height))                                               \
	{                                                                                          \
		return filled(real, real(to, pitch, value, width, height),                         \
			      FILL(to, pitch, value, width, height), CU_STREAM_LEGACY);            \
	}                                                                                          \
	HOOK_PTSZ(cuMemsetD2D##bits##Async, 3020,                                                  \
		  (uint64_t to, size_t pitch, type value, size_t width, size_t height,             \
		   CUstream stream),                                                               \
		  (to, pitch, value, width, height, stream))                                       \
	{                                                                                          \
		return filled(real, real(to, pitch, value, width, height, stream),                 \
			      FILL(to, pitch, value, width, height), stream);                      \
	}

HOOK_FILLS(8, uint8_t)
HOOK_FILLS(16, uint16_t)
HOOK_FILLS(32, uint32_t)

/* These take at most five arguments, all passed in registers, so one signature fits them all. */
#define HOOK_GAP(HOW, name, since, words, stream)                                                  \
	HOW(name, since, (void *a, void *b, void *c, void *d, void *e), (a, b, c, d, e))           \
	{                                                                                          \
		return left_a_gap(real, real(a, b, c, d, e), words, stream);                       \
	}

HOOK_GAP(HOOK_PTDS, cuMemcpyAtoD_v2, 3020, "a copy to or from a CUDA array", CU_STREAM_LEGACY)
HOOK_GAP(HOOK_PTDS, cuMemcpyDtoA_v2, 3020, "a copy to or from a CUDA array", CU_STREAM_LEGACY)
HOOK_GAP(HOOK_PTSZ, cuMemcpy3DBatchAsync, 12080, "a batch of 3D copies", e)
HOOK_GAP(HOOK_PTSZ, cuMemcpy3DBatchAsync_v2, 13000, "a batch of 3D copies", d)
HOOK_GAP(HOOK_PTSZ, cuStreamWriteValue32_v2, 11070, "a stream memory operation", a)
HOOK_GAP(HOOK_PTSZ, cuStreamWriteValue64_v2, 11070, "a stream memory operation", a)
HOOK_GAP(HOOK_PTSZ, cuStreamBatchMemOp_v2, 11070, "a stream memory operation", a)
HOOK_GAP(HOOK, cuLaunch, 2000, "a launch by the obsolete cuLaunch", CU_STREAM_LEGACY)
HOOK_GAP(HOOK, cuLaunchGrid, 2000, "a launch by the obsolete cuLaunchGrid", CU_STREAM_LEGACY)
HOOK_GAP(HOOK, cuLaunchGridAsync, 2000, "a launch by the obsolete cuLaunchGrid", d)
HOOK_GAP(HOOK, cuLaunchCooperativeKernelMultiDevice, 9000, "a launch on several devices at once",
	 CU_STREAM_LEGACY)
