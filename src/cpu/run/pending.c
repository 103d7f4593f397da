#include "cpu/run/pending.h"

#include "cpu/run/cluster.h"

#include <stdlib.h>
#include <string.h>

/* A loop may test a barrier between pieces of other work, so one failure proves nothing. */
enum { MOST_FAILED_WAITS = 4096 };

void pending_free(struct pending *pending)
{
	if (!pending)
		return;
	for (unsigned i = 0; i < WARPGROUPS; i++) {
		free(pending->warpgroups[i].products.items);
		free(pending->warpgroups[i].pieces.items);
	}
	free(pending->incoming.items);
	free(pending->outgoing.items);
	free(pending->box);
	free(pending);
}

void pending_clear(struct pending *pending)
{
	if (!pending->is_used)
		return;
	for (unsigned i = 0; i < WARPGROUPS; i++)
		pending->warpgroups[i].products.count = pending->warpgroups[i].pieces.count = 0;
	pending->incoming.count = pending->outgoing.count = 0;
	memset(pending->warps, 0, sizeof(pending->warps));
	pending->is_used = false;
}

static bool waits_in_vain(struct warp *warp)
{
	const struct pending_warp *state = pending_of_warp(warp);
	for (uint32_t i = 0; i < warp->strand_count; i++)
		if (warp->strands[i].state != STRAND_WAITING &&
		    warp->strands[i].lanes & ~state->failed_lanes)
			return false;
	return state->signals == warp->block->cluster->signals &&
	       state->failed_waits >= MOST_FAILED_WAITS;
}

bool pending_note_failed_wait(struct warp *warp)
{
	const struct cluster *cluster = warp->block->cluster;
	struct pending_warp *state = pending_of_warp(warp);
	warp->polls = UINT32_MAX; /* its turn ends with this segment */
	if (state->signals != cluster->signals)
		state->failed_waits = state->failed_lanes = 0;
	state->signals = cluster->signals;
	state->failed_lanes |= warp->active;
	if (++state->failed_waits % MOST_FAILED_WAITS)
		return false;
	for (uint32_t rank = 0; rank < cluster->count; rank++)
		EACH_LANE (index, cluster->blocks[rank]->ready_warps)
			if (!waits_in_vain(cluster->blocks[rank]->warps[index]))
				return false;
	return true;
}
