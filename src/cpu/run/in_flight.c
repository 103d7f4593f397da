#include "cpu/run/in_flight.h"

#include "cpu/run/stamps.h"

struct granules {
	uint32_t first, end;
};

static struct granules granules_of(const struct hazards *hazards, const struct flight *flight)
{
	return (struct granules){ flight->offset >> hazards->granule_bits,
				  ((flight->offset + flight->size - 1) >> hazards->granule_bits) +
					  1 };
}

static void begin_writing(struct warp *warp, unsigned lane, const struct flight *flight)
{
	struct hazards *hazards = warp->block->hazards;
	uint32_t mine = hazards_stamp(warp) + lane, site = site_of(flight->ins) | SITE_ASYNC;
	struct granules range = granules_of(hazards, flight);
	for (uint32_t i = range.first; i < range.end; i++) {
		uint32_t written = hazards->written[i];
		/* Threads that hold the same element may all copy it, with one instruction. */
		if (UNLIKELY(!is_past(hazards, written, mine)) && hazards->written_at[i] != site)
			hazards_report_race(warp, flight->ins, lane, i, true, true);
		else if (UNLIKELY(!is_past(hazards, hazards->read[i], mine)))
			hazards_report_race(warp, flight->ins, lane, i, true, false);
		flight->region->unwritten -= written < hazards->start;
		hazards->written[i] = IN_FLIGHT;
		hazards->written_at[i] = site;
	}
}

/* Padding may be copied along, so bytes that nothing wrote pass. */
static void begin_reading(struct warp *warp, unsigned lane, const struct flight *flight)
{
	struct hazards *hazards = warp->block->hazards;
	uint32_t mine = hazards_stamp(warp) + lane, site = site_of(flight->ins) | SITE_ASYNC;
	struct granules range = granules_of(hazards, flight);
	for (uint32_t i = range.first; i < range.end; i++) {
		if (UNLIKELY(!is_past(hazards, hazards->written[i], mine)))
			hazards_report_race(warp, flight->ins, lane, i, false, true);
		flight_add_reader(hazards, i, site);
	}
}

void in_flight_begin(struct warp *warp, unsigned lane, const struct flight *flight)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards || !flight->size)
		return;
	hazards->has_flights = true;
	if (flight->writes) {
		/* A flight outlasts barriers, which the log of reads does not allow for. */
		hazards_touch(warp->block, flight->region);
		flight->region->is_updated_in_place = true;
		begin_writing(warp, lane, flight);
	} else {
		begin_reading(warp, lane, flight);
	}
}

void in_flight_end(struct warp *warp, unsigned lane, const struct flight *flight)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards || !flight->size)
		return;
	uint32_t mine = hazards_stamp(warp) + lane;
	struct granules range = granules_of(hazards, flight);
	for (uint32_t i = range.first; flight->writes && i < range.end; i++)
		hazards->written[i] = hazards->written[i] == IN_FLIGHT
					      ? mine
					      : hazards_share_write(hazards, i, mine);
	for (uint32_t i = range.first; !flight->writes && i < range.end; i++)
		flight_drop_reader(hazards, i, mine);
}
