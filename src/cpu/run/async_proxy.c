#include "cpu/run/async_proxy.h"

#include "cpu/run/stamps.h"

void async_proxy_fence(struct warp *warp)
{
	hazards_sync_warp(warp);
	if (warp->block->hazards)
		warp->block->hazards->proxy_fence = warp->stamp;
}

/* Triton and CUTLASS put no fence after a cp.async, so no copy needs one. */
static inline bool lacks_fence(const struct hazards *hazards, uint32_t granule)
{
	return hazards->written[granule] >= hazards->proxy_fence &&
	       !(hazards->written_at[granule] & SITE_ASYNC);
}

static void report_missing_fence(struct warp *warp, const struct instruction *ins, unsigned lane,
				 uint32_t granule)
{
	const struct block *block = warp->block;
	const struct hazard hazard = { .kind = HAZARD_IN_FLIGHT,
				       .site = site_of(ins),
				       .other_site = block->hazards->written_at[granule],
				       .other = "the write",
				       .lane = lane };
	if (!hazard_is_known(block, &hazard))
		hazard_report(
			warp, &hazard,
			"an asynchronous read of shared memory, at %s, which %s wrote: a fence.proxy.async is missing",
			hazards_name_place(block, granule << block->hazards->granule_bits).text,
			stamp_name(block, block->hazards->written[granule]).text);
}

void async_proxy_check(struct warp *warp, unsigned lane, const struct flight *flight)
{
	const struct hazards *hazards = warp->block->hazards;
	for (uint32_t done = 0; hazards && done < flight->size; done += PIECE_BYTES) {
		uint32_t granule = (flight->offset + done) >> hazards->granule_bits;
		if (UNLIKELY(lacks_fence(hazards, granule)))
			report_missing_fence(warp, flight->ins, lane, granule);
	}
}

void async_proxy_begin_reads(struct warp *warp, const struct instruction *ins,
			     const uint32_t *pieces, size_t count, size_t stride)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards)
		return;
	uint32_t mine = hazards_stamp(warp), site = site_of(ins) | SITE_ASYNC, known_past = 0;
	hazards->has_flights = true;
	for (size_t at = 0; at < count; at += stride) {
		uint32_t i = pieces[at] >> hazards->granule_bits, written = hazards->written[i];
		if (written != known_past && !is_past(hazards, written, mine)) {
			hazards_report_race(warp, ins, 0, i, false, true);
		} else {
			known_past = written;
			if (UNLIKELY(lacks_fence(hazards, i)))
				report_missing_fence(warp, ins, 0, i);
		}
		flight_add_reader(hazards, i, site);
	}
}

void async_proxy_end_reads(struct warp *warp, const uint32_t *pieces, size_t count)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards)
		return;
	uint32_t mine = hazards_stamp(warp);
	for (size_t at = 0; at < count; at++)
		flight_drop_reader(hazards, pieces[at] >> hazards->granule_bits, mine);
}
