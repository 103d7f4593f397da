#include "cpu/run/block_order.h"

#include "cpu/run/line_records.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SERIALS = 1 << 30, MOST_PUBLICATIONS = 1 << 20, FLAG_BITS = 12 };

struct publication {
	uint32_t serial;
	struct history reads, writes;
};

static uint32_t phase_length; /* in serials */
static struct publication *publications;
static uint64_t flags[1 << FLAG_BITS]; /* by word, the blocks that its reader hears of */
static bool has_flags;

bool block_order_begin(const struct grid *grid)
{
	uint64_t blocks = (uint64_t)grid->blocks[0] * grid->blocks[1] * grid->blocks[2];
	phase_length = (uint32_t)MIN_OF(blocks, MOST_SERIALS) + 1;
	publications = calloc(MIN_OF(phase_length, MOST_PUBLICATIONS), sizeof(*publications));
	return publications;
}

void block_order_end(void)
{
	free(publications);
	publications = NULL;
	if (has_flags)
		memset(flags, 0, sizeof(flags));
	has_flags = false;
}

uint32_t block_order_several(uint32_t serial)
{
	return serial < phase_length ? 0 : serial - serial % phase_length;
}

bool block_order_is_several(uint32_t serial)
{
	return serial == block_order_several(serial);
}

uint32_t block_order_number(uint32_t serial)
{
	return serial % phase_length - 1;
}

static uint64_t block_bit(uint32_t serial)
{
	return UINT64_C(1) << block_order_number(serial) % 64;
}

static void start_phase(struct hazards *hazards, uint32_t serial)
{
	hazards->serial = serial;
	hazards->acquired = 0;
	hazards->heard_of = 0;
	hazards->passes_on_acquire = false;
	hazards->fenced = (struct history){ 0 };
}

void block_order_start_block(struct block *block)
{
	start_phase(block->hazards, (uint32_t)(block_number(block) % MOST_SERIALS) + 1);
}

/* Adds what the warp knows to have happened before `time`. */
static void extend_history(struct history *history, const struct warp *warp, uint32_t time)
{
	const struct hazards *hazards = warp->block->hazards;
	if (history->epoch != (uint8_t)hazards->epoch || history->time <= hazards->floor)
		*history = (struct history){ .epoch = (uint8_t)hazards->epoch };
	history->floor = hazards->floor;
	history->time = later(history->time, time);
	history->warps |= 1u << warp->index;
	for (uint32_t other = 0;
	     hazards->known_of_any[warp->index] > hazards->floor && other < MOST_WARPS; other++)
		history->warps |= (uint32_t)(hazards->known[warp->index][other] > hazards->floor)
				  << other;
}

static bool history_holds(const struct history *history, const struct record *record)
{
	uint32_t warp = warp_of(record->stamp);
	if (record->epoch != history->epoch)
		return history->time != 0;
	return record->stamp < history->floor ||
	       (record->stamp < history->time &&
		(warp == MOST_WARPS || history->warps >> warp & 1));
}

void block_order_fence(struct warp *warp, const struct instruction *ins)
{
	if (warp->block->hazards && !ins->form.is_within_block)
		extend_history(&warp->block->hazards->fenced, warp, warp->block->hazards->now);
}

static struct publication *publication_of(uint32_t serial)
{
	return &publications[(serial - block_order_several(serial)) % MOST_PUBLICATIONS];
}

void block_order_publish(struct warp *warp)
{
	const struct hazards *hazards = warp->block->hazards;
	if (!hazards || !publications)
		return;
	struct publication *publication = publication_of(hazards->serial);
	if (publication->serial != hazards->serial)
		*publication = (struct publication){ .serial = hazards->serial };
	extend_history(&publication->reads, warp, hazards->now + TICK);
	publication->writes = hazards->fenced;
}

void block_order_acquire_from_cluster(struct warp *warp)
{
	if (!warp->block->hazards)
		return;
	warp->block->hazards->acquired |= 1u << warp->index;
	warp->block->hazards->heard_of = UINT64_MAX;
}

/* An atomic that can change nothing only polls its word, and nobody can wait for it. */
static bool only_polls(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	if (!ins->form.is_result_used || ins->form.vector != 1 ||
	    !(ins->form.modifiers & (MOD(add) | MOD(or) | MOD(cas))))
		return false;
	const struct operand *values = &ins->operands[address_operand(ins) + 1];
	return operand_get(warp, values, lane) ==
	       (HAS(ins, cas) ? operand_get(warp, values + 1, lane) : 0);
}

static bool is_of_grid_sync(const struct warp *warp, uint64_t address)
{
	uint64_t workspace = warp->block->grid->workspace;
	return workspace && address >> STRETCH_BITS == workspace >> STRETCH_BITS;
}

/* A kernel with such accesses runs its blocks on one core, so the table needs no lock. */
static void pass_through_flags(const struct warp *warp, const struct instruction *ins,
			       uint64_t address, uint64_t size, bool writes)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards->heard_of)
		hazards->heard_of = block_bit(hazards->serial);
	has_flags = true;
	for (uint64_t word = address / 4; word * 4 < address + size; word++) {
		uint64_t *flag = &flags[word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FLAG_BITS)];
		if (*flag && ins->form.is_result_used && !is_of_grid_sync(warp, address))
			hazards->acquired |= 1u << warp->index;
		hazards->heard_of |= ins->form.is_result_used ? *flag : 0;
		*flag |= writes ? hazards->heard_of : 0;
	}
}

void block_order_access(struct warp *warp, const struct instruction *ins, unsigned lane,
			uint64_t address, uint64_t size, bool writes)
{
	struct hazards *hazards = warp->block->hazards;
	pass_through_flags(warp, ins, address, size, writes && !only_polls(warp, ins, lane));
	if (lane != first_lane(warp->active))
		return;
	if (is_of_grid_sync(warp, address)) {
		if (writes)
			start_phase(hazards, hazards->serial + phase_length);
		return;
	}
	if (writes && (HAS(ins, release) || HAS(ins, acq_rel)))
		block_order_fence(warp, ins);
	if (writes)
		block_order_publish(warp);
}

bool block_order_has_heard(const struct warp *warp, uint32_t serial)
{
	const struct hazards *hazards = warp->block->hazards;
	return hazards->acquired >> warp->index & 1 && hazards->heard_of & block_bit(serial);
}

bool block_order_precedes(const struct warp *warp, const struct record *earlier)
{
	const struct hazards *hazards = warp->block->hazards;
	if (earlier->block < block_order_several(hazards->serial))
		return true;
	if (!(hazards->acquired >> warp->index & 1))
		return false;
	if (earlier->kind == RECORD_STRONG_WRITE || block_order_is_several(earlier->block))
		return true;
	if (!block_order_has_heard(warp, earlier->block))
		return false;
	const struct publication *publication = publication_of(earlier->block);
	if (publication->serial != earlier->block)
		return publication->serial > earlier->block;
	return history_holds(
		earlier->kind == RECORD_READ ? &publication->reads : &publication->writes, earlier);
}
