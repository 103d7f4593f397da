/* peers.c - several devices, and which of them may use another's memory.
 *
 * They share one address space and one processor. A copy may always cross between them.
 */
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

ENTRY_AFTER(ENTER_DEVICE(device), cuDeviceCanAccessPeer,
	    device_exists(peer) ? ANSWER(can, device != peer) : CUDA_ERROR_INVALID_DEVICE)

enum { P2P_PERFORMANCE_RANK = 1, P2P_ACCESS_SUPPORTED, P2P_ATOMICS_SUPPORTED, P2P_ATTRIBUTES = 6 };

ENTRY(cuDeviceGetP2PAttribute)
{
	ENTER_DEVICE(device);
	if (!device_exists(peer) || device == peer)
		return CUDA_ERROR_INVALID_DEVICE;
	if (attribute < P2P_PERFORMANCE_RANK || attribute >= P2P_ATTRIBUTES)
		return CUDA_ERROR_INVALID_VALUE;
	return ANSWER(value,
		      attribute == P2P_ACCESS_SUPPORTED || attribute == P2P_ATOMICS_SUPPORTED);
}

static CUresult set_access(CUcontext peer, bool allowed)
{
	ENTER(NEED_CONTEXT);
	CUdevice own = context_device(context_current()), other = context_device(peer);

	if (own < 0 || other < 0)
		return CUDA_ERROR_INVALID_CONTEXT;
	if (own == other)
		return CUDA_ERROR_INVALID_DEVICE;
	if (allowed == (enabled[own] >> other & 1))
		return allowed ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
			       : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
	enabled[own] ^= 1U << other;
	return CUDA_SUCCESS;
}

ENTRY_IS(cuCtxEnablePeerAccess, flags ? CUDA_ERROR_INVALID_VALUE : set_access(peer, true))
ENTRY_IS(cuCtxDisablePeerAccess, set_access(peer, false))
