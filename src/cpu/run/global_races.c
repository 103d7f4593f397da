#include "cpu/run/global_races.h"

#include "cpu/run/block_order.h"
#include "cpu/run/line_records.h"
#include "cpu/run/undefined.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { LONGEST_WAIT_MS = 300 };

static bool is_watching, lacks_memory;
static atomic_bool has_waited_in_vain;

static uint64_t line_count(const struct allocation *allocation)
{
	return (allocation->size >> LINE_BITS) + 1;
}

/* Gives them any pointer as their lines, for now. */
static void choose_allocations(const struct grid *grid)
{
	static struct line chosen;
	const struct program *program = grid->program;
	for (size_t i = 0; i < memory_stretches.count; i++) {
		struct allocation *allocation = &memory_stretches.at[i];
		if (allocation->host && allocation->address != grid->workspace &&
		    (allocation->kind == ALLOCATION_VARIABLE ||
		     (allocation->kind == ALLOCATION_BUFFER && program->stored_to & STORED_TO_ANY)))
			allocation->lines = &chosen;
	}
	for (uint64_t at = 0, address; at + sizeof(address) <= program->kernel->param_bytes;
	     at += sizeof(address)) {
		memcpy(&address, grid->params + at, sizeof(address));
		const struct allocation *allocation = memory_nearest(address);
		if (allocation && allocation->kind == ALLOCATION_BUFFER &&
		    program->stored_to & stored_to_bit(at))
			memory_stretches.at[allocation - memory_stretches.at].lines = &chosen;
	}
}

void global_races_begin(const struct grid *grid)
{
	is_watching = grid->check_hazards;
	lacks_memory = false;
	has_waited_in_vain = false;
	if (!is_watching)
		return;
	hazard_list_clear();
	choose_allocations(grid);
	uint64_t count = 0;
	for (size_t i = 0; i < memory_stretches.count; i++)
		count += memory_stretches.at[i].lines ? line_count(&memory_stretches.at[i]) : 0;
	struct line *next = block_order_begin(grid) ? line_records_begin(count) : NULL;
	lacks_memory = !next;
	for (size_t i = 0; i < memory_stretches.count; i++) {
		struct allocation *allocation = &memory_stretches.at[i];
		if (!allocation->lines)
			continue;
		allocation->lines = next;
		next = next ? next + line_count(allocation) : NULL;
	}
}

void global_races_end(void)
{
	if (!is_watching)
		return;
	for (size_t i = 0; i < memory_stretches.count; i++)
		memory_stretches.at[i].lines = NULL;
	block_order_end();
	if (!line_records_end() || lacks_memory)
		hazard_list_cut();
}

static inline struct record record_of(const struct warp *warp, const struct instruction *ins,
				      bool writes)
{
	const struct hazards *hazards = warp->block->hazards;
	bool is_strong = ins->form.is_strong && !ins->form.is_unfenced;
	return (struct record){ .block = hazards->serial,
				.stamp = hazards_stamp(warp),
				.site = site_of(ins),
				.epoch = (uint8_t)hazards->epoch,
				.kind = is_strong ? (writes ? RECORD_STRONG_WRITE
							    : RECORD_STRONG_READ)
					: writes  ? RECORD_WRITE
						  : RECORD_READ };
}

/* "byte 8 of the buffer in parameter 2" */
static struct place_name name_place(const struct grid *grid, const struct allocation *allocation,
				    uint64_t offset)
{
	struct place_name name;
	const struct ptx_function *kernel = grid->program->kernel;
	char what[210] = "a buffer";
	for (uint32_t i = kernel->params.count; i-- > 0;) {
		uint64_t address = 0;
		if (kernel->params.items[i]->size == sizeof(address))
			memcpy(&address, grid->params + kernel->params.items[i]->place,
			       sizeof(address));
		if (memory_nearest(address) == allocation)
			snprintf(what, sizeof(what), "the buffer in argument %u", i + 1);
	}
	if (allocation->name)
		snprintf(what, sizeof(what), "`%.200s`", allocation->name);
	snprintf(name.text, sizeof(name.text), "byte %llu of %s", (unsigned long long)offset, what);
	return name;
}

static struct place_name name_others(const struct block *block, const struct record *earlier)
{
	struct place_name name = { "other blocks" };
	if (earlier->block == block->hazards->serial)
		return stamp_name(block, earlier->stamp);
	const uint32_t *blocks = block->grid->blocks;
	uint32_t number = block_order_number(earlier->block);
	if (!block_order_is_several(earlier->block))
		snprintf(name.text, sizeof(name.text), "block (%u,%u,%u)", number % blocks[0],
			 number / blocks[0] % blocks[1], number / blocks[0] / blocks[1]);
	return name;
}

/* A block on another core may have recorded bytes that it is only about to store. */
static bool turns_out_the_same(const uint8_t *memory, const uint8_t *bytes, unsigned size)
{
	for (unsigned waited = 0; waited < LONGEST_WAIT_MS && !has_waited_in_vain; waited++) {
		if (memcmp(memory, bytes, size) == 0)
			return true;
		nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
	}
	has_waited_in_vain = true;
	return false;
}

static struct hazard race_between(const struct record *mine, const struct record *earlier,
				  const struct allocation *allocation)
{
	bool writes = mine->kind == RECORD_WRITE || mine->kind == RECORD_STRONG_WRITE;
	return (struct hazard){ .kind = HAZARD_GLOBAL_RACE,
				.site = mine->site,
				.other_site = earlier->site,
				.other = earlier->kind == RECORD_READ ? "the read"
					 : writes                     ? "the other write"
								      : "the write",
				.object = allocation->address,
				.lane = mine->stamp % LANES };
}

static void describe(const struct warp *warp, const struct record *mine,
		     const struct record *earlier, struct place_name place,
		     struct value_origin *origin)
{
	static const char *const nouns[] = { "a write", "a read", "an atomic or volatile write",
					     "a read" };
	const struct block *block = warp->block;
	bool has_acquired = block_order_has_heard(warp, earlier->block);
	snprintf(origin->cause, sizeof(origin->cause),
		 "race on global memory: %s of %.240s, which %.48s %s %s", nouns[mine->kind],
		 place.text, name_others(block, earlier).text,
		 earlier->kind == RECORD_READ ? "read" : "wrote",
		 earlier->block == mine->block ? "with no barrier in between"
		 : has_acquired && earlier->kind == RECORD_WRITE
			 ? "and did not publish with a fence"
			 : "with no synchronisation in between");
}

/* Compilers give a small tile to every warp of a block, and let one of them store it. So within a
 * block, a load races only if its value is used. */
static void report(struct warp *warp, const struct instruction *ins, const struct record *mine,
		   const struct conflict *conflict, const struct allocation *allocation,
		   uint64_t line_start)
{
	const struct hazard hazard = race_between(mine, &conflict->with, allocation);
	if (hazard_is_known(warp->block, &hazard))
		return;
	struct value_origin now = { hazard, true, "" }, *origin = &now;
	uint64_t offset = line_start + conflict->at, first = 0;
	if (conflict->with.block == mine->block)
		origin = undefined_origin(warp, ins, &hazard, &now);
	if (!*origin->cause)
		describe(warp, mine, &conflict->with,
			 name_place(warp->block->grid, allocation, offset), origin);
	if (!origin->is_immediate)
		first = allocation->address + line_start + mine->from -
			access_address(warp, ins, address_operand(ins), 0, hazard.lane);
	undefined_result(warp, ins, hazard.lane, origin, (uint32_t)first, mine->to - mine->from,
			 allocation->host + line_start + mine->from);
}

void global_races_lane(struct warp *warp, const struct instruction *ins, unsigned lane,
		       uint64_t address, uint64_t size, bool writes, const void *bytes)
{
	if (ins->form.is_strong)
		block_order_access(warp, ins, lane, address, size, writes);
	/* A maximum that changes nothing would have, had it come before the other access. */
	if (ins->form.modifiers & (MOD(min) | MOD(max)))
		bytes = NULL;
	const struct allocation *allocation = memory_nearest(address);
	if (!allocation || !allocation->lines)
		return;
	struct record mine = record_of(warp, ins, writes);
	mine.stamp += lane;
	mine.shift = LINE_BITS;
	for (uint64_t start = address - allocation->address, at = start; at < start + size;
	     at += mine.to - mine.from) {
		mine.from = at % LINE_BYTES;
		mine.to = (uint8_t)MIN_OF(mine.from + start + size - at, LINE_BYTES);
		struct change change = { allocation->host + at,
					 bytes ? (const uint8_t *)bytes + (at - start) : NULL };
		struct conflict conflict;
		conflict.with.site = 0;
		line_records_add(warp, &allocation->lines[at >> LINE_BITS], &mine,
				 bytes ? &change : NULL, &conflict);
		if (LIKELY(!conflict.with.site))
			continue;
		unsigned done = conflict.at - mine.from;
		if (!bytes || !line_records_are_shared() || conflict.with.block == mine.block ||
		    !turns_out_the_same(change.before + done, change.after + done, conflict.size))
			report(warp, ins, &mine, &conflict, allocation, at - mine.from);
	}
}

void global_races_check_source(struct warp *warp, const struct instruction *copy, unsigned lane,
			       uint64_t address, const uint8_t *bytes, uint32_t size)
{
	const struct allocation *allocation = memory_nearest(address);
	uint64_t at = address - allocation->address;
	if (LIKELY(memcmp(allocation->host + at, bytes, size) == 0))
		return;
	while (allocation->host[at] == *bytes++)
		at++;
	struct record write =
		line_records_last_write(&allocation->lines[at >> LINE_BITS], at % LINE_BYTES);
	const struct hazard hazard = { .kind = HAZARD_IN_FLIGHT,
				       .site = write.site,
				       .other_site = site_of(copy),
				       .other = "the copy",
				       .lane = lane };
	/* Another block's write is a race, and is reported as one. */
	if (write.site && write.block == warp->block->hazards->serial)
		hazard_report(
			warp, &hazard,
			"a write of global memory, at %s, while an asynchronous copy from it is in flight: a wait is missing",
			name_place(warp->block->grid, allocation, at).text);
}

/* Returns false at the first conflict. */
static inline __attribute__((always_inline)) bool
add_pattern(const struct warp *warp, const struct instruction *ins, const struct pattern *pattern,
	    const struct allocation *allocation, uint64_t offset, bool writes)
{
	const struct hazards *hazards = warp->block->hazards;
	uint32_t stamp = hazards_stamp(warp), size = pattern->size;
	/* An atomic or volatile access has no pattern. */
	struct stretch_access mine = { .block = hazards->serial,
				       .stamp = stamp,
				       .site = site_of(ins),
				       .epoch = (uint8_t)hazards->epoch,
				       .kind = writes ? RECORD_WRITE : RECORD_READ,
				       .shift = (unsigned)__builtin_ctz(size) };
	if (!writes && pattern->is_single && pattern->lanes & (pattern->lanes - 1)) {
		mine.stamp = time_of(stamp) | (WHO_WARP + warp->index);
		mine.shift = LINE_BITS;
		return line_records_add_stretch(warp, allocation->lines, &mine, offset,
						offset + size);
	}
	if (LIKELY(pattern->is_linear && pattern->lanes == ALL_LANES))
		return line_records_add_stretch(warp, allocation->lines, &mine, offset,
						offset + (uint64_t)LANES * size);
	for (uint64_t left = pattern->lanes; left;) {
		unsigned first = first_lane((uint32_t)left), end = first + 1;
		while (left >> end & 1 &&
		       (int64_t)pattern->delta[end] - pattern->delta[end - 1] == size)
			end++;
		uint64_t at = offset + (uint64_t)pattern->delta[first];
		mine.stamp = stamp + first;
		if (!line_records_add_stretch(warp, allocation->lines, &mine, at,
					      at + (uint64_t)(end - first) * size))
			return false;
		left &= ~low_bits(end);
	}
	return true;
}

bool global_races_write(struct warp *warp, const struct instruction *ins,
			const struct pattern *pattern, const struct allocation *allocation,
			uint64_t offset)
{
	return add_pattern(warp, ins, pattern, allocation, offset, true);
}

void global_races_read(struct warp *warp, const struct instruction *ins,
		       const struct pattern *pattern, const struct allocation *allocation,
		       uint64_t offset)
{
	if (!ins->unused_pieces && add_pattern(warp, ins, pattern, allocation, offset, false))
		return;
	uint64_t origin = allocation->address + offset;
	unsigned piece = ins->unused_pieces ? ins->piece : pattern->size;
	EACH_LANE (lane, pattern->lanes)
		for (unsigned i = 0; i * piece < pattern->size; i++)
			if (!(ins->unused_pieces >> i & 1))
				global_races_lane(warp, ins, lane,
						  origin + (uint64_t)pattern->delta[lane] +
							  (uint64_t)i * piece,
						  piece, false, NULL);
}
