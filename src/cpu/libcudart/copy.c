/* copy.c - copies and fills. Every copy becomes the driver's most general one. */
#include "cpu/libcudart/runtime.h"

/* An end that is said to be the host's may still be the device's, as addresses are unified. */
static struct copy_end end_from(const struct runtime_copy_end *end, bool on_device)
{
	return (struct copy_end){ .x = end->position.x,
				  .y = end->position.y,
				  .z = end->position.z,
				  .memory_type =
					  on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED,
				  .device = (uintptr_t)end->pointer.ptr,
				  .pitch = end->pointer.pitch,
				  .height = end->pointer.ysize };
}

cudaError_t copy_from_3d(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *params)
{
	if (!params || params->from.array || params->to.array)
		return cudaErrorInvalidValue;
	struct cudaExtent extent = params->extent;
	int kind = params->kind;
	bool within_device = kind == cudaMemcpyDeviceToDevice;

	if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault)
		return cudaErrorInvalidMemcpyDirection;
	if (extent.width > params->from.pointer.pitch || extent.width > params->to.pointer.pitch)
		return cudaErrorInvalidPitchValue;
	*copy = (CUDA_MEMCPY3D){
		end_from(&params->from, within_device || kind == cudaMemcpyDeviceToHost),
		end_from(&params->to, within_device || kind == cudaMemcpyHostToDevice),
		extent.width, extent.height, extent.depth
	};
	return cudaSuccess;
}

#define COPY_2D(target, target_pitch, source, source_pitch, width, height, direction)              \
	(&(struct cudaMemcpy3DParms){                                                              \
		.from.pointer = { (void *)(source), source_pitch, width, height },                 \
		.to.pointer = { target, target_pitch, width, height },                             \
		.extent = { width, height, 1 },                                                    \
		.kind = direction })
#define COPY_1D(to, from, size, kind) COPY_2D(to, size, from, size, size, 1, kind)

cudaError_t copy_from_1d(CUDA_MEMCPY3D *copy, void *to, const void *from, size_t size, int kind)
{
	return copy_from_3d(copy, COPY_1D(to, from, size, kind));
}

/* Without a stream it waits. */
static cudaError_t run_copy(const struct cudaMemcpy3DParms *params, const CUstream *stream)
{
	CUDA_MEMCPY3D copy;

	return copy_from_3d(&copy, params)
		       ?: stream ? DRIVER(cuMemcpy3DAsync_v2, &copy, *stream)
				 : runtime_waited(DRIVER(cuMemcpy3D_v2, &copy));
}

static cudaError_t run_peer_copy(const struct cudaMemcpy3DPeerParms *params, const CUstream *stream)
{
	if (!params)
		return cudaErrorInvalidValue;
	struct cudaMemcpy3DParms plain = { params->from, params->to, params->extent,
					   cudaMemcpyDeviceToDevice };

	return ON_DEVICE(params->to_device,
			 ON_DEVICE(params->from_device, run_copy(&plain, stream)));
}

static cudaError_t copy_symbol(const void *symbol, size_t offset, bool is_written,
			       const void *other, size_t size, int kind, const CUstream *stream)
{
	CUdeviceptr start;
	size_t room;
	cudaError_t result = registry_variable(symbol, &start, &room);

	if (result)
		return result;
	if (offset > room || size > room - offset)
		return cudaErrorInvalidValue;
	if (kind == cudaMemcpyHostToHost ||
	    kind == (is_written ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
		return cudaErrorInvalidMemcpyDirection;
	void *place = (void *)(start + offset);

	return run_copy(
		COPY_1D(is_written ? place : (void *)other, is_written ? other : place, size, kind),
		stream);
}

static cudaError_t run_fill(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
			    const CUstream *stream)
{
	cudaError_t result = extent.width > to.pitch ? cudaErrorInvalidValue : cudaSuccess;

	for (size_t z = 0; !result && z < extent.depth; z++)
		result = DRIVER(cuMemsetD2D8Async, (uintptr_t)to.ptr + z * to.ysize * to.pitch,
				to.pitch, (uint8_t)value, extent.width, extent.height,
				stream ? *stream : CU_STREAM_LEGACY);
	return result;
}

#define FILL_2D(pitch, width, height)                                                              \
	(struct cudaPitchedPtr){ to, pitch, width, height }, value,                                \
		((struct cudaExtent){ width, height, 1 })

/* Defines a call, and its form that takes a stream. */
#define TRANSFER(name, parameters, run, ...)                                                       \
	API(name, PTDS, parameters, run(__VA_ARGS__, NULL))                                        \
	API(name##Async, PTSZ, (SPREAD parameters, CUstream stream), run(__VA_ARGS__, &stream))

TRANSFER(cudaMemcpy, (void *to, const void *from, size_t size, int kind), run_copy,
	 COPY_1D(to, from, size, kind))
TRANSFER(cudaMemcpy2D,
	 (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
	  size_t height, int kind),
	 run_copy, COPY_2D(to, to_pitch, from, from_pitch, width, height, kind))
TRANSFER(cudaMemcpy3D, (const struct cudaMemcpy3DParms *params), run_copy, params)
TRANSFER(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
	 ON_DEVICE(to_device, ON_DEVICE(from_device, cudaSuccess)) ?: run_copy,
	 COPY_1D(to, from, size, cudaMemcpyDeviceToDevice))
TRANSFER(cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *params), run_peer_copy, params)
TRANSFER(cudaMemcpyToSymbol,
	 (const void *symbol, const void *from, size_t size, size_t offset, int kind), copy_symbol,
	 symbol, offset, true, from, size, kind)
TRANSFER(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, int kind),
	 copy_symbol, symbol, offset, false, to, size, kind)
TRANSFER(cudaMemset, (void *to, int value, size_t size), run_fill, FILL_2D(size, size, 1))
TRANSFER(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height), run_fill,
	 FILL_2D(pitch, width, height))
TRANSFER(cudaMemset3D, (struct cudaPitchedPtr to, int value, struct cudaExtent extent), run_fill,
	 to, value, extent)
