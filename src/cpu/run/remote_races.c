#include "cpu/run/remote_races.h"

#include "cpu/run/block_order.h"
#include "cpu/run/stamps.h"

struct attempt {
	struct warp *warp;
	unsigned lane;
	struct block *owner;
	const struct flight *access;
	uint32_t known; /* the owner's accesses before this time are past */
};

static void report(const struct attempt *attempt, uint32_t granule, enum cpu_hazard_kind kind,
		   uint32_t other_site, const char *cause)
{
	const struct block *owner = attempt->owner;
	const struct hazard hazard = { .kind = kind,
				       .site = site_of(attempt->access->ins),
				       .other_site = other_site,
				       .other = "that block's access",
				       .lane = attempt->lane };
	if (!hazard_is_known(attempt->warp->block, &hazard))
		hazard_report(
			attempt->warp, &hazard,
			"a %s of the shared memory of block (%u,%u,%u), at %s, %s",
			attempt->access->writes ? "write" : "read", owner->id[0], owner->id[1],
			owner->id[2],
			hazards_name_place(owner, granule << owner->hazards->granule_bits).text,
			cause);
}

/* Two remote accesses are never held against each other, since one thread may have made both. */
static inline void check_against(const struct attempt *attempt, uint32_t granule, uint32_t earlier,
				 uint32_t site)
{
	const struct instruction *ins = attempt->access->ins;
	if (LIKELY(earlier < attempt->known) || who_of(earlier) == WHO_REMOTE)
		return;
	if (earlier != IN_FLIGHT && !(earlier & STRONG && ins->form.is_strong))
		report(attempt, granule, HAZARD_SHARED_RACE, site,
		       "races with that block: no barrier of the cluster lies between them");
	else if (earlier == IN_FLIGHT && !ins->form.is_strong &&
		 site != (site_of(ins) | SITE_ASYNC))
		report(attempt, granule, HAZARD_IN_FLIGHT, site,
		       "while an asynchronous operation on it is in flight: a wait is missing");
}

static void check_read(const struct attempt *attempt, uint32_t first, uint32_t end, uint32_t stamp)
{
	struct hazards *hazards = attempt->owner->hazards;
	bool is_written = false;
	for (uint32_t i = first; i < end; i++) {
		check_against(attempt, i, hazards->written[i], hazards->written_at[i]);
		is_written |= hazards->written[i] >= hazards->start;
		if (!(stamp & STRONG) && hazards->read[i] != IN_FLIGHT) {
			hazards->read[i] = stamp;
			hazards->read_at[i] = site_of(attempt->access->ins);
		}
	}
	if (!is_written)
		report(attempt, first, HAZARD_UNWRITTEN_SHARED, 0, "which nothing wrote");
}

static void check_write(const struct attempt *attempt, uint32_t first, uint32_t end, uint32_t stamp)
{
	struct hazards *hazards = attempt->owner->hazards;
	struct shared_region *region = attempt->access->region;
	uint32_t site = site_of(attempt->access->ins) | (stamp == IN_FLIGHT ? SITE_ASYNC : 0);
	hazards_touch(attempt->owner, region);
	region->is_updated_in_place = true;
	hazards->has_flights |= stamp == IN_FLIGHT;
	for (uint32_t i = first; i < end; i++) {
		check_against(attempt, i, hazards->written[i], hazards->written_at[i]);
		check_against(attempt, i, hazards->read[i], hazards->read_at[i]);
		region->unwritten -= hazards->written[i] < hazards->start;
		hazards->written[i] = stamp;
		hazards->written_at[i] = site;
		hazards->writing_warps[i] = 0;
	}
}

void remote_races_check(struct warp *warp, unsigned lane, struct block *owner,
			const struct flight *access, bool stays_in_flight)
{
	struct hazards *hazards = owner->hazards;
	if (!hazards || !access->size)
		return;
	const struct attempt attempt = { warp, lane, owner, access,
					 warp->block->hazards->known_of_block[owner->rank] };
	uint32_t first = access->offset >> hazards->granule_bits,
		 end = ((access->offset + access->size - 1) >> hazards->granule_bits) + 1;
	if (!attempt.known)
		report(&attempt, first, HAZARD_SHARED_RACE, 0,
		       "which may not have started: a barrier of the cluster is missing");
	/* The owner's warps have it behind them once they acquire, or pass a barrier. */
	if (hazards->after_remote != hazards->now)
		hazards->after_remote = hazards->now += TICK;
	uint32_t stamp =
		(hazards->now - TICK) | WHO_REMOTE | (access->ins->form.is_strong ? STRONG : 0);
	if (access->writes)
		check_write(&attempt, first, end, stays_in_flight ? IN_FLIGHT : stamp);
	else
		check_read(&attempt, first, end, stamp);
}

void remote_races_release(struct warp *warp, const struct instruction *ins)
{
	hazards_release(warp);
	if (cluster_size(warp->block->grid) == 1)
		return;
	block_order_fence(warp, ins);
	block_order_publish(warp);
}

void remote_races_acquire(struct warp *warp)
{
	hazards_acquire(warp);
	if (cluster_size(warp->block->grid) > 1)
		block_order_acquire_from_cluster(warp);
}
