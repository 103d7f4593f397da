/* stamps.h - whether one access of a block happened before another. hazards.h has the format. */
#ifndef KREPLAY_CPU_RUN_STAMPS_H
#define KREPLAY_CPU_RUN_STAMPS_H

#include "cpu/run/hazards.h"

enum {
	WHO_WARP = 1024,   /* plus the warp: several of its threads */
	WHO_MANY = 2048,   /* several warps */
	WHO_REMOTE = 2049, /* another block of the cluster */
	WHO_MASK = 4095,
	STRONG = 1 << 12,
	TICK = 1 << 13,
};

/* The stamp of an asynchronous operation that has not been waited for. It is past for nobody. */
#define IN_FLIGHT (~(uint32_t)STRONG)

static inline uint32_t time_of(uint32_t stamp)
{
	return stamp & ~(uint32_t)(TICK - 1);
}

static inline uint32_t who_of(uint32_t stamp)
{
	return stamp & WHO_MASK;
}

/* MOST_WARPS if there were several. */
static inline uint32_t warp_of(uint32_t stamp)
{
	uint32_t who = who_of(stamp);
	return who < WHO_WARP ? who / LANES : who < WHO_MANY ? who - WHO_WARP : MOST_WARPS;
}

/* 0 if there were several. */
static inline uint32_t warp_bit(uint32_t stamp)
{
	return (uint32_t)(UINT64_C(1) << warp_of(stamp));
}

static inline uint32_t later(uint32_t a, uint32_t b)
{
	return a > b ? a : b;
}

static inline bool was_synchronised(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	uint32_t me = warp_of(mine), other = warp_of(earlier);
	if (other == me)
		return time_of(earlier) < time_of(mine);
	if (other < MOST_WARPS)
		return time_of(earlier) < hazards->known[me][other];
	return time_of(earlier) < hazards->known_of_any[me];
}

/* Whether an earlier access certainly or possibly happened before the one stamped `mine`. */
static inline bool is_past(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	return earlier < hazards->floor || who_of(earlier) == who_of(mine) ||
	       was_synchronised(hazards, earlier, mine);
}

/* One stamp for two accesses that are not in order. */
static inline uint32_t stamps_join(uint32_t earlier, uint32_t mine)
{
	if (earlier == IN_FLIGHT)
		return earlier;
	if (warp_of(earlier) == warp_of(mine))
		return (mine & ~(uint32_t)WHO_MASK) | (WHO_WARP + warp_of(mine));
	return time_of(earlier < mine ? earlier : mine) | (mine & STRONG) | WHO_MANY;
}

/* One stamp for an access and any earlier one. */
static inline uint32_t stamps_merge(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	return is_past(hazards, earlier, mine) ? mine : stamps_join(earlier, mine);
}

static inline void flight_add_reader(struct hazards *hazards, uint32_t granule, uint32_t site)
{
	hazards->readers[granule] =
		hazards->read[granule] == IN_FLIGHT ? hazards->readers[granule] + 1 : 1;
	hazards->read[granule] = IN_FLIGHT;
	hazards->read_at[granule] = site;
}

static inline void flight_drop_reader(struct hazards *hazards, uint32_t granule, uint32_t mine)
{
	if (hazards->read[granule] == IN_FLIGHT && !--hazards->readers[granule])
		hazards->read[granule] = mine;
}

/* "thread (x,y,z)", or "other threads". */
struct place_name stamp_name(const struct block *block, uint32_t stamp);

#endif
