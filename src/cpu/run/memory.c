#include "cpu/run/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/huge_pages.h"

/* Off a multiple of 2^32, so that a warp's addresses nearly always share their upper half. */
#define PLACE_IN_STRETCH ((UINT64_C(1) << (STRETCH_BITS - 1)) + (UINT64_C(1) << 30))

struct allocation_table memory_stretches;
static struct allocation_table host_ranges;
static size_t lowest_free;
static uint64_t bytes_in_use[ALLOCATION_HOST + 1];

/* A kernel's strides defeat the processor's table of small pages. Very large memory is left alone,
 * since a sample of blocks would touch all of its huge pages. */
void memory_prefer_huge_pages(void *bytes, uint64_t size)
{
	enum { LARGEST = 256 << 20 };
	if (size <= LARGEST)
		ask_for_huge_pages(bytes, size);
}

/* A free entry at or after `from`; NULL if the table cannot grow. */
static struct allocation *free_entry(struct allocation_table *table, size_t from)
{
	for (size_t i = from; i < table->count; i++)
		if (!table->at[i].host)
			return &table->at[i];
	if (table->count == table->capacity) {
		size_t capacity = table->capacity ? table->capacity * 2 : 64;
		struct allocation *larger = realloc(table->at, capacity * sizeof(*larger));
		if (!larger)
			return NULL;
		table->at = larger;
		table->capacity = capacity;
	}
	table->at[table->count] = (struct allocation){ 0 };
	return &table->at[table->count++];
}

uint64_t memory_allocate(uint64_t size, enum allocation_kind kind, const char *name)
{
	struct allocation *entry = free_entry(&memory_stretches, lowest_free);
	uint8_t *owned = entry && size <= LARGEST_ALLOCATION
				 ? calloc(1, CACHE_LINE + size + ALLOCATION_SLACK)
				 : NULL;
	if (!owned)
		return 0;
	memory_prefer_huge_pages(owned, size);
	uint8_t *host = owned + -(uintptr_t)owned % CACHE_LINE;
	lowest_free = (size_t)(entry - memory_stretches.at);
	uint64_t address =
		FIRST_STRETCH + ((uint64_t)lowest_free << STRETCH_BITS) + PLACE_IN_STRETCH;
	*entry = (struct allocation){ address, size, host, kind, name, .owned = owned };
	bytes_in_use[kind] += size;
	return address;
}

static struct allocation *host_range_touching(uint64_t address, uint64_t size)
{
	for (size_t i = 0; i < host_ranges.count; i++) {
		struct allocation *range = &host_ranges.at[i];
		if (range->host &&
		    (address - range->address < range->size || range->address - address < size))
			return range;
	}
	return NULL;
}

bool memory_add_host(void *host, size_t size)
{
	if (!host || !size || host_range_touching((uintptr_t)host, size))
		return false;
	struct allocation *entry = free_entry(&host_ranges, 0);
	if (entry)
		*entry = (struct allocation){ (uintptr_t)host, size, host, ALLOCATION_HOST,
					      .name = NULL };
	return entry != NULL;
}

bool memory_free(uint64_t address, enum allocation_kind kind)
{
	struct allocation *entry = kind == ALLOCATION_HOST
					   ? host_range_touching(address, 1)
					   : (struct allocation *)memory_nearest(address);
	if (!entry || entry->address != address || entry->kind != kind)
		return false;
	if (kind != ALLOCATION_HOST) {
		size_t index = (size_t)(entry - memory_stretches.at);
		lowest_free = index < lowest_free ? index : lowest_free;
		bytes_in_use[kind] -= entry->size;
		free(entry->owned);
	}
	*entry = (struct allocation){ 0 };
	return true;
}

void memory_free_all(void)
{
	for (size_t i = 0; i < memory_stretches.count; i++)
		free(memory_stretches.at[i].owned);
	memory_stretches.count = host_ranges.count = lowest_free = 0;
	memset(bytes_in_use, 0, sizeof(bytes_in_use));
}

void memory_give_to(uint64_t address, unsigned device, bool is_private)
{
	struct allocation *entry = (struct allocation *)memory_nearest(address);
	entry->device = (uint8_t)device;
	entry->is_private = is_private;
}

void memory_free_device(unsigned device)
{
	for (size_t i = 0; i < memory_stretches.count; i++)
		if (memory_stretches.at[i].device == device)
			memory_free(memory_stretches.at[i].address, ALLOCATION_BUFFER);
}

void memory_reach(uint32_t devices)
{
	for (size_t i = 0; i < memory_stretches.count; i++) {
		struct allocation *entry = &memory_stretches.at[i];
		uint64_t size = entry->size + entry->hidden_size;
		entry->hidden_size =
			entry->is_private && !(devices >> entry->device & 1) ? size : 0;
		entry->size = size - entry->hidden_size;
	}
}

const struct allocation *memory_find(uint64_t address)
{
	const struct allocation *entry = memory_nearest(address);
	if (entry)
		return address - entry->address < entry->size ? entry : NULL;
	return host_range_touching(address, 1);
}

void *memory_host(uint64_t address, uint64_t size)
{
	const struct allocation *entry = memory_find(address);
	if (!entry || !range_fits(address - entry->address, size, entry->size))
		return NULL;
	return entry->host + (address - entry->address);
}

uint64_t memory_in_use(enum allocation_kind kind)
{
	return bytes_in_use[kind];
}
