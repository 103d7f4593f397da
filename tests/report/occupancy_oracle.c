/* Prints each case in which occupancy_of() and NVIDIA's calculator disagree, then how many it
 * tried. */
#include <stdio.h>

#include <cuda_occupancy.h>

#include "binary/occupancy.h"

/* From the technical specifications in CUDA's programming guide. */
static const struct device {
	int version, threads, shared_kib;
} devices[] = {
	{ 50, 2048, 64 },   { 52, 2048, 96 },   { 60, 2048, 64 },   { 61, 2048, 96 },
	{ 70, 2048, 96 },   { 75, 1024, 64 },   { 80, 2048, 164 },  { 86, 1536, 100 },
	{ 87, 1536, 164 },  { 89, 1536, 100 },  { 90, 2048, 228 },  { 100, 2048, 228 },
	{ 103, 2048, 228 }, { 110, 1536, 228 }, { 120, 1536, 100 }, { 121, 1536, 100 },
};

static double nvidias(const struct device *device, int registers, size_t shared, int threads)
{
	size_t reserved = device->version >= 80 ? 1024 : 0, all = (size_t)device->shared_kib << 10;
	cudaOccDeviceProp properties = { .computeMajor = device->version / 10,
					 .computeMinor = device->version % 10,
					 .maxThreadsPerBlock = 1024,
					 .maxThreadsPerMultiprocessor = device->threads,
					 .regsPerBlock = 65536,
					 .regsPerMultiprocessor = 65536,
					 .warpSize = 32,
					 .sharedMemPerBlock = 48 << 10,
					 .sharedMemPerMultiprocessor = all,
					 .numSms = 1,
					 .sharedMemPerBlockOptin = all - reserved,
					 .reservedSharedMemPerBlock = reserved };
	cudaOccFuncAttributes function = { .maxThreadsPerBlock = 1024, .numRegs = registers };
	cudaOccDeviceState state = { .carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT };
	cudaOccResult result;

	if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state,
						    threads, shared) != CUDA_OCC_SUCCESS)
		return -1;
	return result.activeBlocksPerMultiprocessor * ((threads + 31) / 32) * 32.0 /
	       device->threads;
}

int main(void)
{
	int tried = 0;

	for (size_t d = 0; d < sizeof devices / sizeof *devices; d++) {
		char arch[16];

		snprintf(arch, sizeof arch, "sm_%d", devices[d].version);
		for (int i = 0; i < 20000; i++) {
			int registers = 1 + i % 255, threads = 1 + i * 37 % 1024,
			    shared = i % 3 ? i * 131 % 49152 : 0;
			struct resources resources = { .amount[RESOURCE_REGISTERS] = registers };
			double expected = nvidias(&devices[d], registers, shared, threads);

			tried += expected >= 0;
			if (expected >= 0 &&
			    (expected != occupancy_of(arch, &resources, threads, shared) ||
			     (expected > 0) != occupancy_block_fits(registers, threads)))
				printf("%s: %d registers, %d threads, %d B\n", arch, registers,
				       threads, shared);
		}
	}
	printf("%d\n", tried);
	return 0;
}
