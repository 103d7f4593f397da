/* peer_table.c - which devices there are, and whose buffers the kernels of each may use. */
#include "cpu/libcuda/entry.h"

/* For each device, a bit for each peer whose buffers its kernels may use. */
static uint32_t enabled[CPU_MOST_DEVICES];

bool device_exists(CUdevice device)
{
	return device >= 0 && (unsigned)device < engine_device_count();
}

uint32_t peers_reachable(CUdevice device)
{
	return enabled[device] | 1U << device;
}

void peers_forget(CUdevice device)
{
	enabled[device] = 0;
	for (size_t i = 0; i < COUNT(enabled); i++)
		enabled[i] &= ~(1U << device);
}

void peers_toggle(CUdevice device, CUdevice peer)
{
	enabled[device] ^= 1U << peer;
}
