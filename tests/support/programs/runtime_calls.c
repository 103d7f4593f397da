/* Calls the Runtime API through NVIDIA's own header, and expects what that header documents.
 * It prints each line that does not hold. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

#define HOLDS(condition)                                                                           \
	if (!(condition))                                                                          \
	printf("line %d: %s\n", __LINE__, #condition)
#define GIVES(error, call) HOLDS((call) == (error) && cudaGetLastError() == (error))
#define WORKS(call) GIVES(cudaSuccess, call)

void **__cudaRegisterFatBinary(const void *image);
void __cudaRegisterFunction(void **, const char *, char *, const char *, int, uint3 *, uint3 *,
			    dim3 *, dim3 *, int *);
void __cudaRegisterVar(void **, char *, char *, const char *, int, size_t, int, int);

static const char ptx[] = ".version 8.0\n.target sm_80\n.address_size 64\n"
			  ".global .u32 step = 1;\n"
			  ".entry add(.param .u64 p) { .reg .b64 a; .reg .b32 x, y;\n"
			  ".shared .b8 room[24]; st.shared.u8 [room], 0;\n"
			  "ld.param.u64 a, [p]; ld.u32 x, [a]; ld.global.u32 y, [step];\n"
			  "add.u32 x, x, y; st.u32 [a], x; }\n";
static char add, step, unregistered;
static const dim3 one = { 1, 1, 1 };

static int attribute(enum cudaDeviceAttr which)
{
	int value = -1;

	WORKS(cudaDeviceGetAttribute(&value, which, 0));
	return value;
}

static void devices(void)
{
	struct {
		struct cudaDeviceProp p;
		char after[8];
	} box;
	int value = -1;
	unsigned flags;

	memset(&box, 1, sizeof box);
	WORKS(cudaGetDeviceProperties(&box.p, 0));
	HOLDS(box.after[0] == 1 && box.after[-1] == 0 && !strcmp(box.p.name, "kreplay CPU device"));
#define SAME(member, name) HOLDS(box.p.member == attribute(cudaDevAttr##name) && box.p.member > 0)
	SAME(sharedMemPerBlock, MaxSharedMemoryPerBlock);
	SAME(warpSize, WarpSize);
	SAME(maxGridSize[2], MaxGridDimZ);
	SAME(totalConstMem, TotalConstantMemory);
	SAME(major, ComputeCapabilityMajor);
	SAME(multiProcessorCount, MultiProcessorCount);
	SAME(canMapHostMemory, CanMapHostMemory);
	SAME(unifiedAddressing, UnifiedAddressing);
	SAME(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
	SAME(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
	SAME(managedMemory, ManagedMemory);
	SAME(concurrentManagedAccess, ConcurrentManagedAccess);
	SAME(cooperativeLaunch, CooperativeLaunch);
	SAME(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
	SAME(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
	SAME(hostRegisterSupported, HostRegisterSupported);
	SAME(memoryPoolsSupported, MemoryPoolsSupported);
	GIVES(cudaErrorInvalidDevice, cudaGetDeviceProperties(&box.p, 1));
	GIVES(cudaErrorInvalidDevice, cudaSetDevice(1));
	GIVES(cudaErrorInvalidValue, cudaGetDeviceCount(NULL));
	GIVES(cudaErrorInvalidValue, cudaSetDeviceFlags(1 << 20));
	HOLDS(!cudaGetDeviceFlags(&flags) && flags == cudaDeviceMapHost);
	HOLDS(!cudaRuntimeGetVersion(&value) && value / 1000 == CUDART_VERSION / 1000);

	/* The last error outlasts a success and a peek. */
	HOLDS(cudaSetDevice(1) && !cudaSetDevice(0) && cudaPeekAtLastError() == 101);
	HOLDS(cudaGetLastError() == cudaErrorInvalidDevice && !cudaGetLastError());
}

static void memory(void)
{
	struct cudaPointerAttributes is;
	char host[8] = "abcdefg", back[8] = "";
	void *device = host, *managed;
	size_t pitch;

	HOLDS(!cudaMalloc(&device, 0) && !device);
	WORKS(cudaFree(NULL));
	GIVES(cudaErrorInvalidValue, cudaFree(host));
	GIVES(cudaErrorMemoryAllocation, cudaMalloc(&device, (size_t)1 << 60));
	GIVES(cudaErrorInvalidValue, cudaMallocManaged(&managed, 0, cudaMemAttachGlobal));
	WORKS(cudaMallocManaged(&managed, 8, cudaMemAttachGlobal));
	WORKS(cudaMallocPitch(&device, &pitch, 4, 2));
	HOLDS(!cudaPointerGetAttributes(&is, host) && is.type == cudaMemoryTypeUnregistered);
	HOLDS(!cudaPointerGetAttributes(&is, managed) && is.type == cudaMemoryTypeManaged);
	HOLDS(!cudaPointerGetAttributes(&is, device) && is.type == cudaMemoryTypeDevice &&
	      is.devicePointer == device && !is.hostPointer && is.device == 0);

	WORKS(cudaMemcpy2D(device, pitch, host, 4, 4, 2, cudaMemcpyHostToDevice));
	WORKS(cudaMemset2D((char *)device + 1, pitch, 0x100 + '-', 1, 2));
	struct cudaMemcpy3DParms copy = { .srcPtr = { device, pitch, 4, 2 },
					  .srcPos = { 0, 1, 0 },
					  .dstPtr = { back, 8, 8, 1 },
					  .dstPos = { 4, 0, 0 },
					  .extent = { 4, 1, 1 },
					  .kind = cudaMemcpyDeviceToHost };

	WORKS(cudaMemcpy3D(&copy));
	WORKS(cudaMemcpyAsync(back, device, 4, cudaMemcpyDefault, NULL));
	HOLDS(!strcmp(back, "a-cde-g"));
	WORKS(cudaMemcpy(NULL, NULL, 0, cudaMemcpyHostToDevice));
	GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(back, host, 1, 5));
	GIVES(cudaErrorInvalidValue, cudaMemcpy(device, host, 1 << 20, cudaMemcpyHostToDevice));
	GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(device, 2, host, 4, 4, 2, 1));
	GIVES(cudaErrorInvalidValue, cudaMemset(NULL, 0, 1));

	HOLDS(!cudaGetSymbolSize(&pitch, &step) && pitch == 4);
	GIVES(cudaErrorInvalidSymbol, cudaGetSymbolAddress(&device, &unregistered));
	GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(&step, host, 4, 1, cudaMemcpyDefault));
	GIVES(cudaErrorInvalidMemcpyDirection,
	      cudaMemcpyToSymbol(&step, host, 4, 0, cudaMemcpyDeviceToHost));
}

static void launches(void)
{
	int *x, *nowhere = NULL, value = 10;
	void *args[] = { &x }, *bad[] = { &nowhere };
	struct cudaFuncAttributes has;
	cudaLaunchConfig_t config = { one, one };

	WORKS(cudaMalloc((void **)&x, 4));
	WORKS(cudaMemset(x, 0, 4));
	WORKS(cudaLaunchKernel(&add, one, one, args, 0, NULL));
	WORKS(cudaMemcpyToSymbol(&step, &value, 4, 0, cudaMemcpyHostToDevice));
	WORKS(cudaLaunchKernelExC(&config, &add, args));
	HOLDS(!cudaFuncGetAttributes(&has, &add) && has.sharedSizeBytes == 24 &&
	      has.maxThreadsPerBlock == 1024 && has.ptxVersion == 80);
	GIVES(cudaErrorInvalidDeviceFunction,
	      cudaLaunchKernel(&unregistered, one, one, args, 0, 0));
	GIVES(cudaErrorInvalidConfiguration, cudaLaunchKernel(&add, (dim3){ 0 }, one, args, 0, 0));
	GIVES(cudaErrorInvalidConfiguration,
	      cudaLaunchKernel(&add, one, (dim3){ 64, 32, 1 }, args, 0, 0));
	GIVES(cudaErrorInvalidValue, cudaLaunchKernel(&add, one, one, args, 1 << 20, 0));

	cudaStream_t stream;
	cudaGraph_t graph;
	cudaGraphNode_t node, copy;
	cudaGraphExec_t instance;
	struct cudaKernelNodeParams params;

	WORKS(cudaStreamCreate(&stream));
	GIVES(cudaErrorStreamCaptureUnsupported, cudaStreamBeginCapture(cudaStreamLegacy, 0));
	WORKS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	WORKS(cudaLaunchKernel(&add, one, one, args, 0, stream));
	WORKS(cudaStreamEndCapture(stream, &graph));
	WORKS(cudaGraphGetNodes(graph, &node, &(size_t){ 1 }));
	HOLDS(!cudaGraphKernelNodeGetParams(node, &params) && params.func == &add);
	WORKS(cudaGraphAddKernelNode(&node, graph, (cudaGraphNode_t[]){ node }, 1, &params));
	WORKS(cudaGraphAddMemcpyNode1D(&copy, graph, &node, 1, &value, x, 4, cudaMemcpyDefault));
	WORKS(cudaGraphInstantiate(&instance, graph, 0));
	WORKS(cudaGraphLaunch(instance, stream));
	HOLDS(!cudaStreamSynchronize(stream) && value == 31);

	/* A program that checks only its next wait still learns of a fault. */
	cudaLaunchKernel(&add, one, one, bad, 0, NULL);
	GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
	WORKS(cudaDeviceReset());
	HOLDS(!cudaMemcpyFromSymbol(&value, &step, 4, 0, cudaMemcpyDeviceToHost) && value == 1);
}

int main(void)
{
	void **binary = __cudaRegisterFatBinary(ptx);

	__cudaRegisterFunction(binary, &add, "add", "add", -1, NULL, NULL, NULL, NULL, NULL);
	__cudaRegisterVar(binary, &step, "step", "step", 0, 4, 0, 0);
	devices();
	memory();
	launches();
	GIVES(cudaErrorNotSupported, cudaMallocArray(NULL, NULL, 1, 1, 0));
	puts("done");
	return 0;
}
