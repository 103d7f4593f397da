/* peers.c - the calls that let one device use another's memory.
 *
 * Devices share one address space and one processor. A copy may always cross between them.
 */
#include "cpu/libcuda/entry.h"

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
	if (allowed == (peers_reachable(own) >> other & 1))
		return allowed ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
			       : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
	peers_toggle(own, other);
	return CUDA_SUCCESS;
}

ENTRY_IS(cuCtxEnablePeerAccess, flags ? CUDA_ERROR_INVALID_VALUE : set_access(peer, true))
ENTRY_IS(cuCtxDisablePeerAccess, set_access(peer, false))
