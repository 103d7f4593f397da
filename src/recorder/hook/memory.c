#include "recorder/hook/memory.h"

#include <search.h>
#include <stdlib.h>

#include "recorder/hook/module.h"
#include "recorder/hook/tensor_maps.h"

static void *allocations; /* a tsearch tree of disjoint struct memory */
static uint64_t lowest = UINT64_MAX, highest;
static uint64_t waits = 1;
static bool mapped_in_use;

static int overlap_order(const void *left, const void *right)
{
	const struct memory *a = left, *b = right;

	return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static struct memory *find_overlap(uint64_t start, uint64_t size)
{
	struct memory key = { .start = start, .size = size };
	struct memory **found = tfind(&key, &allocations, overlap_order);

	return found ? *found : NULL;
}

static void memory_remove(uint64_t start, uint64_t size)
{
	for (struct memory *old; (old = find_overlap(start, size));) {
		tensor_maps_forget(old->start, old->size);
		tdelete(old, &allocations, overlap_order);
		free(old->name);
		free(old);
	}
}

uint64_t memory_clock = 1;

void memory_mark_known(struct memory *memory)
{
	memory->external.written_at = 0;
	memory->external.known_at[0] = memory->external.known_at[1] = memory_clock;
}

struct memory *memory_add(uint64_t start, uint64_t size, enum memory_kind kind)
{
	struct memory *memory = size ? journal_allocate(1, sizeof *memory) : NULL;

	if (!memory)
		return NULL;
	memory_remove(start, size);
	*memory = (struct memory){
		.start = start, .size = size, .id = journal_new_id(), .kind = kind
	};
	memory_mark_known(memory);
	tsearch(memory, &allocations, overlap_order);
	lowest = start < lowest ? start : lowest;
	highest = start + size > highest ? start + size : highest;
	return memory;
}

struct memory *memory_at(uint64_t address)
{
	if (address < lowest || address > highest)
		return NULL;
	struct memory *memory = find_overlap(address, 1);

	return memory ? memory : find_overlap(address - 1, 1);
}

struct memory *memory_discover(uint64_t address)
{
	struct memory *memory = memory_at(address);
	bool plausible = address >> 32 && !(address >> 48);
	CUdeviceptr start;
	size_t size;

	if (memory || !plausible ||
	    !DRIVER_ANSWERS(cuMemGetAddressRange_v2, &start, &size, address))
		return memory;
	return memory_add(start, size, MEMORY_DEVICE);
}

bool memory_is_mapped(const struct memory *memory)
{
	return memory->kind == MEMORY_PINNED || memory->kind == MEMORY_MANAGED;
}

void memory_announce(struct memory *memory)
{
	if (!journal_is_news(&memory->announced))
		return;
	uint64_t module = module_announce(memory->module);

	memory->used = true;
	event_begin(EVENT_MEMORY);
	event_number(memory->id);
	event_number(memory->kind);
	event_number(memory->size);
	event_number(module);
	event_text(memory->name);
	event_text(memory->dtype);
	event_end();
}

/* Two floats may look like an address inside a large allocation, but hardly like an aligned one in
 * the first words, where a table of pointers or of descriptors has some. */
static bool holds_pointers(struct span bytes)
{
	enum { SCANNED = 4096 };
	uint64_t word;

	for (size_t at = 0; at + 8 <= bytes.size && at < SCANNED; at += 8) {
		memcpy(&word, bytes.data + at, 8);
		if (word % 4 == 0 && memory_at(word))
			return true;
	}
	return false;
}

struct contents memory_record_contents(uint64_t to, struct span bytes)
{
	char *without_maps = tensor_maps_write(to, bytes);
	struct contents contents = { 0 };

	bytes.data = without_maps ? without_maps : bytes.data;
	if (bytes.data && holds_pointers(bytes))
		journal_gap("data that holds device pointers");
	else
		contents = journal_contents(bytes);
	free(without_maps);
	return contents;
}

void memory_record_mapped(struct memory *memory)
{
	if (!memory_is_mapped(memory) || memory->seen_at_wait == waits)
		return;
	bool readable = memory->kind == MEMORY_PINNED || driver.host_may_touch_managed;
	struct span bytes = { readable ? (char *)(uintptr_t)memory->start : NULL, memory->size };

	memory->seen_at_wait = waits;
	mapped_in_use = true;
	journal_note_context();
	memory_announce(memory);
	struct contents contents = memory_record_contents(memory->start, bytes);

	event_begin(EVENT_MAPPED);
	event_number(memory->id);
	event_contents(contents);
	event_end();
}

void memory_record_wait(void)
{
	if (!mapped_in_use)
		return;
	mapped_in_use = false;
	waits++;
	event_begin(EVENT_WAIT);
	event_end();
}

static enum memory_kind kind_in_pool(CUdeviceptr address)
{
	int type = 0, managed = 0;

	DRIVER(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
	DRIVER(cuPointerGetAttribute, &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
	return managed                      ? MEMORY_MANAGED
	       : type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED
					    : MEMORY_DEVICE;
}

HOOK_AFTER(cuMemAlloc_v2, memory_add(*address, size, MEMORY_DEVICE))
HOOK_AFTER(cuMemAllocPitch_v2, memory_add(*address, height *pitch[0], MEMORY_DEVICE))
HOOK_AFTER(cuMemAllocAsync, memory_add(*address, size, MEMORY_DEVICE))
HOOK_AFTER(cuMemAllocFromPoolAsync, memory_add(*address, size, kind_in_pool(*address)))
HOOK_AFTER(cuMemAllocManaged, memory_add(*address, size, MEMORY_MANAGED))
HOOK_AFTER(cuMemAllocHost_v2, memory_add((uintptr_t)*start, size, MEMORY_PINNED))
HOOK_AFTER(cuMemHostAlloc, memory_add((uintptr_t)*start, size, MEMORY_PINNED))
HOOK_AFTER(cuMemHostRegister_v2, memory_add((uintptr_t)start, size, MEMORY_PINNED))

static struct memory *pieces_at(uint64_t address)
{
	struct memory *memory = find_overlap(address, 1);

	return memory && memory->backed ? memory : NULL;
}

/* Offsets count from an allocation's start, so one that becomes the end of another is copied. */
static void record_move(struct memory *to, struct memory *from)
{
	journal_note_context();
	memory_announce(to);
	memory_announce(from);
	event_begin(EVENT_COPY);
	event_number(to->id);
	event_number(from->start - to->start);
	event_number(from->id);
	event_number(0);
	event_number(from->size);
	event_end();
}

/* Pieces that are mapped side by side serve as one allocation. It keeps the holes that unmapping
 * leaves, so that pointers into the other pieces mean what they did. */
static void add_piece(uint64_t start, uint64_t size)
{
	struct memory *whole = pieces_at(start - 1), *after = pieces_at(start + size);
	struct memory joined = { 0 };
	uint64_t end = start + size;

	whole = whole ? whole : pieces_at(start);
	if (after && after != whole) {
		joined = *after;
		end = after->start + after->size;
	}
	if (!whole && !(whole = memory_add(start, end - start, MEMORY_DEVICE)))
		return;
	uint64_t old_end = whole->start + whole->size;

	if (end > old_end) {
		memory_remove(old_end, end - old_end);
		whole->size = end - whole->start;
		whole->announced = 0;
		highest = end > highest ? end : highest;
	}
	whole->backed += size + joined.backed;
	if (joined.used)
		record_move(whole, &joined);
}

static void remove_piece(uint64_t start, uint64_t size)
{
	struct memory *memory = find_overlap(start, 1);

	if (memory && memory->backed > size)
		memory->backed -= size;
	else
		memory_remove(start, size);
}

HOOK_AFTER(cuMemMap, add_piece(address, size))

/* These come before the real call, after which another thread may be given the same address. */
HOOK_BEFORE(cuMemUnmap, remove_piece(address, size))
HOOK_BEFORE(cuMemFree_v2, memory_remove(address, 1))
HOOK_BEFORE(cuMemFreeHost, memory_remove((uintptr_t)start, 1))
HOOK_BEFORE(cuMemHostUnregister, memory_remove((uintptr_t)start, 1))
HOOK_BEFORE(cuIpcCloseMemHandle, memory_remove(address, 1))

HOOK(cuMemFreeAsync)
{
	if (driver_enter_work(real, CUDA_SUCCESS, stream)) { /* a graph uses it at every launch */
		memory_remove(address, 1);
		journal_unlock();
	}
	return real(address, stream);
}

HOOK_AFTER(cuCtxSynchronize, memory_record_wait())
HOOK_AFTER(cuCtxSynchronize_v2, memory_record_wait())
HOOK_AFTER(cuEventSynchronize, memory_record_wait())
HOOK_AFTER(cuEventQuery, memory_record_wait())
HOOK_AFTER(cuStreamSynchronize, memory_record_wait())
HOOK_AFTER(cuStreamQuery, memory_record_wait())

/* The program need not have asked for both the address and the size. */
static void add_global(int (*real)(CALL_TYPES(cuModuleGetGlobal_v2)), CUmodule owner,
		       const char *name, bool managed)
{
	CUdeviceptr start = 0;
	size_t size = 0;

	if (real(&start, &size, owner, name) != CUDA_SUCCESS)
		return;
	struct module *module = module_of(owner);
	struct memory *memory = memory_at(start);
	bool known = memory && memory->start == start && memory->module == module;

	if (managed)
		journal_gap("a __managed__ variable");
	if (!known && (memory = memory_add(start, size, module ? MEMORY_GLOBAL : MEMORY_DEVICE))) {
		memory->module = module;
		memory->name = journal_strdup(name);
	}
}

HOOK_AFTER(cuModuleGetGlobal_v2, add_global(real, module, name, false))
HOOK_AFTER(cuLibraryGetGlobal, add_global(real, module, name, false))
HOOK_AFTER(cuLibraryGetManaged, add_global(real, module, name, true))
