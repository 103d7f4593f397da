/* memory.c - the calls about memory that differ from the driver's. */
#include "cpu/libcudart/runtime.h"

API_LIKE(cudaMalloc, cuMemAlloc_v2,
	 size ? DRIVER(cuMemAlloc_v2, address, size) : ANSWER(address, 0))

static cudaError_t allocate_pitched(CUdeviceptr *address, size_t *pitch, size_t width,
				    size_t height)
{
	if (!width || !height)
		return ANSWER(address, 0) ?: ANSWER(pitch, 0);
	return DRIVER(cuMemAllocPitch_v2, address, pitch, width, height, sizeof(int));
}

static cudaError_t allocate_3d(struct cudaPitchedPtr *out, struct cudaExtent extent)
{
	CUdeviceptr address = 0;
	size_t pitch = 0, rows;

	if (!out || __builtin_mul_overflow(extent.height, extent.depth, &rows))
		return out ? cudaErrorMemoryAllocation : cudaErrorInvalidValue;
	cudaError_t result = allocate_pitched(&address, &pitch, extent.width, rows);

	*out = (struct cudaPitchedPtr){ (void *)address, pitch, extent.width, extent.height };
	return result;
}

API(cudaMallocPitch, PLAIN, (CUdeviceptr * address, size_t *pitch, size_t width, size_t height),
    allocate_pitched(address, pitch, width, height))
API(cudaMalloc3D, PLAIN, (struct cudaPitchedPtr * out, struct cudaExtent extent),
    allocate_3d(out, extent))

static cudaError_t describe_pointer(struct cudaPointerAttributes *out, void *pointer)
{
	int wanted[] = { CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
			 CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
			 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL };
	struct cudaPointerAttributes found = { 0 };
	int is_managed = 0;
	void *answers[] = { &found.type, &is_managed, &found.devicePointer, &found.hostPointer,
			    &found.device };
	cudaError_t result = DRIVER(cuPointerGetAttributes, 5, wanted, answers, (uintptr_t)pointer);

	if (is_managed)
		found.type = cudaMemoryTypeManaged;
	if (!found.type) {
		found.device = cudaInvalidDeviceId;
		found.hostPointer = pointer;
	}
	return result ?: ANSWER(out, found);
}

API(cudaPointerGetAttributes, PLAIN, (struct cudaPointerAttributes * out, void *pointer),
    describe_pointer(out, pointer))
API(cudaGetSymbolAddress, PLAIN, (CUdeviceptr * address, const void *symbol),
    address ? registry_variable(symbol, address, NULL) : cudaErrorInvalidValue)
API(cudaGetSymbolSize, PLAIN, (size_t * size, const void *symbol),
    size ? registry_variable(symbol, NULL, size) : cudaErrorInvalidValue)

EXPORTED struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, int kind);

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, int kind)
{
	return (struct cudaChannelFormatDesc){ x, y, z, w, kind };
}
