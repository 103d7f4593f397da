#include "cpu/run/in_flight.h"

#include "cpu/run/stamps.h"

#include <string.h>

enum { RUN = 32 }; /* granules of a large copy that are taken at once */

struct granules {
	uint32_t first, end;
};

static struct granules granules_of(const struct hazards *hazards, const struct flight *flight)
{
	return (struct granules){ flight->offset >> hazards->granule_bits,
				  ((flight->offset + flight->size - 1) >> hazards->granule_bits) +
					  1 };
}

static void begin_writing_each(struct warp *warp, unsigned lane, const struct flight *flight,
			       struct granules range)
{
	struct hazards *hazards = warp->block->hazards;
	uint32_t mine = hazards_stamp(warp) + lane, site = site_of(flight->ins) | SITE_ASYNC;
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

static inline void fill_run(uint32_t *stamps, uint32_t value)
{
	for (unsigned i = 0; i < RUN; i++)
		stamps[i] = value;
}

/* A tile's stamps repeat, and a run that is like the one before it needs no checks of its own. */
static void begin_writing(struct warp *warp, unsigned lane, const struct flight *flight)
{
	struct hazards *hazards = warp->block->hazards;
	struct granules range = granules_of(hazards, flight);
	uint32_t checked[2][RUN], fresh = 0, at = range.first;
	for (; at + RUN <= range.end; at += RUN) {
		if (at > range.first &&
		    memcmp(checked[0], hazards->written + at, sizeof(*checked)) == 0 &&
		    memcmp(checked[1], hazards->read + at, sizeof(*checked)) == 0) {
			fill_run(hazards->written + at, IN_FLIGHT);
			fill_run(hazards->written_at + at, site_of(flight->ins) | SITE_ASYNC);
			flight->region->unwritten -= fresh;
			continue;
		}
		memcpy(checked[0], hazards->written + at, sizeof(*checked));
		memcpy(checked[1], hazards->read + at, sizeof(*checked));
		fresh = flight->region->unwritten;
		begin_writing_each(warp, lane, flight, (struct granules){ at, at + RUN });
		fresh -= flight->region->unwritten;
	}
	begin_writing_each(warp, lane, flight, (struct granules){ at, range.end });
}

static bool is_run_in_flight(const uint32_t *stamps)
{
	uint32_t differences = 0;
	for (unsigned i = 0; i < RUN; i++)
		differences |= stamps[i] ^ IN_FLIGHT;
	return !differences;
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
	for (; flight->writes && range.first + RUN <= range.end &&
	       is_run_in_flight(hazards->written + range.first);
	     range.first += RUN)
		fill_run(hazards->written + range.first, mine);
	for (uint32_t i = range.first; flight->writes && i < range.end; i++)
		hazards->written[i] = hazards->written[i] == IN_FLIGHT
					      ? mine
					      : hazards_share_write(hazards, i, mine);
	for (uint32_t i = range.first; !flight->writes && i < range.end; i++)
		flight_drop_reader(hazards, i, mine);
}
