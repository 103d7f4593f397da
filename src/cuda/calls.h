/* calls.h - the table of Driver API calls, from which every part derives its declarations.
 *
 * A row gives the CUDA version from which cuGetProcAddress means that form of the call, the suffix
 * of its variant for per-thread default streams, and its parameters. cuda/call.h has the macros
 * that read a row. tests/cpu/test_cuda_api.py checks each against cuda.h and cudaTypedefs.h; `int`
 * may stand for an enumeration there, and `void` for a structure that kreplay does not read.
 */
#ifndef KREPLAY_CUDA_CALLS_H
#define KREPLAY_CUDA_CALLS_H

/* clang-format off */

/* Runs of parameters that several calls share */
#define P_LOOKUP (const char *, name)(void **, found)(int, version)(uint64_t, flags)
#define P_JIT_OPTIONS (unsigned, count)(int *, keys)(void **, values)
#define P_LIBRARY_OPTIONS (int *, keys)(void **, values)(unsigned, count)(int *, more_keys) \
	(void **, more_values)(unsigned, more)
#define P_ATTRIBUTE (CUfunction_attribute, attribute)
#define P_PARAM_INFO (size_t, index)(size_t *, offset)(size_t *, size)
#define P_OCCUPANCY (int *, blocks)(CUfunction, function)(int, threads)(size_t, dynamic_shared)
#define P_BEST_BLOCK (int *, blocks)(int *, threads)(CUfunction, function) \
	(CUoccupancyB2DSize, shared_for)(size_t, shared)(int, limit)
#define P_LAUNCH (CUfunction, function)(unsigned, grid_x)(unsigned, grid_y)(unsigned, grid_z) \
	(unsigned, block_x)(unsigned, block_y)(unsigned, block_z)(unsigned, shared) \
	(CUstream, stream)(void **, params)
#define P_ALLOCATION (CUdeviceptr *, address)(size_t, size)
#define P_RANGE (CUdeviceptr, address)(size_t, size)
#define P_RANGE_OUT (CUdeviceptr *, address)(size_t *, size)
#define P_AREA (size_t, width)(size_t, height)
#define P_D_TO_D (CUdeviceptr, to)(CUdeviceptr, from)(size_t, size)
#define P_H_TO_D (CUdeviceptr, to)(const void *, from)(size_t, size)
#define P_D_TO_H (void *, to)(CUdeviceptr, from)(size_t, size)
#define P_PEER (CUdeviceptr, to)(CUcontext, to_context)(CUdeviceptr, from) \
	(CUcontext, from_context)(size_t, size)
#define P_BATCH (CUdeviceptr *, to)(CUdeviceptr *, from)(size_t *, sizes)(size_t, count) \
	(void *, hints)(size_t *, indexes)(size_t, hint_count)
#define P_FILL(type) (CUdeviceptr, to)(type, value)(size_t, count)
#define P_FILL_2D(type) (CUdeviceptr, to)(size_t, pitch)(type, value) P_AREA
#define P_CAPTURE_INFO (CUstream, stream)(int *, status)(uint64_t *, id)(CUgraph *, graph) \
	(const CUgraphNode **, after)
#define P_NEW_NODE (CUgraphNode *, node)(CUgraph, graph)(const CUgraphNode *, after)
#define P_NEW_EDGES (CUgraph, graph)(const CUgraphNode *, from)(const CUgraphNode *, to)
#define P_KERNEL_V1 (const CUDA_KERNEL_NODE_PARAMS_v1 *, value)
#define P_KERNEL_V2 (const CUDA_KERNEL_NODE_PARAMS_v2 *, value)
#define P_COPY_NODE (const CUDA_MEMCPY3D *, value)(CUcontext, context)
#define P_FILL_NODE (const CUDA_MEMSET_NODE_PARAMS *, value)(CUcontext, context)
#define P_HOST_NODE (const CUDA_HOST_NODE_PARAMS *, value)
#define P_HOLDS (CUuserObject, object)(unsigned, count)
#define P_NEW_INSTANCE (CUgraphExec *, instance)(CUgraph, graph)
#define P_ERROR_LOG (CUgraphNode *, failed)(char *, log)(size_t, size)
#define P_STEP (CUgraphExec, instance)(CUgraphNode, node)

/* Start-up and errors */
#define CALL_cuInit 2000, PLAIN, (unsigned, flags)
#define CALL_cuDriverGetVersion 2020, PLAIN, (int *, version)
#define CALL_cuGetErrorName 6000, PLAIN, (CUresult, error)(const char **, text)
#define CALL_cuGetErrorString 6000, PLAIN, (CUresult, error)(const char **, text)
#define CALL_cuGetProcAddress 11030, PLAIN, P_LOOKUP
#define CALL_cuGetProcAddress_v2 12000, PLAIN, P_LOOKUP (int *, status)
#define CALL_cuGetExportTable 3000, PLAIN, (const void **, table)(const void *, id)
#define CALL_cuProfilerStart 4000, PLAIN,
#define CALL_cuProfilerStop 4000, PLAIN,

/* Devices */
#define CALL_cuDeviceGetCount 2000, PLAIN, (int *, count)
#define CALL_cuDeviceGet 2000, PLAIN, (CUdevice *, device)(int, ordinal)
#define CALL_cuDeviceGetName 2000, PLAIN, (char *, name)(int, size)(CUdevice, device)
#define CALL_cuDeviceGetPCIBusId 4010, PLAIN, (char *, id)(int, size)(CUdevice, device)
#define CALL_cuDeviceGetUuid 9020, PLAIN, (void *, uuid)(CUdevice, device)
#define CALL_cuDeviceGetUuid_v2 11040, PLAIN, (void *, uuid)(CUdevice, device)
#define CALL_cuDeviceTotalMem_v2 3020, PLAIN, (size_t *, bytes)(CUdevice, device)
#define CALL_cuDeviceComputeCapability 2000, PLAIN, (int *, major)(int *, minor)(CUdevice, device)
#define CALL_cuDeviceCanAccessPeer 4000, PLAIN, (int *, can)(CUdevice, device)(CUdevice, peer)
#define CALL_cuDeviceGetP2PAttribute 8000, PLAIN, \
	(int *, value)(int, attribute)(CUdevice, device)(CUdevice, peer)
#define CALL_cuCtxEnablePeerAccess 4000, PLAIN, (CUcontext, peer)(unsigned, flags)
#define CALL_cuCtxDisablePeerAccess 4000, PLAIN, (CUcontext, peer)
#define CALL_cuDeviceGetAttribute 2000, PLAIN, \
	(int *, value)(CUdevice_attribute, attribute)(CUdevice, device)

/* Contexts */
#define CALL_cuDevicePrimaryCtxRetain 7000, PLAIN, (CUcontext *, context)(CUdevice, device)
#define CALL_cuDevicePrimaryCtxRelease 7000, PLAIN, (CUdevice, device)
#define CALL_cuDevicePrimaryCtxRelease_v2 11000, PLAIN, (CUdevice, device)
#define CALL_cuDevicePrimaryCtxReset 7000, PLAIN, (CUdevice, device)
#define CALL_cuDevicePrimaryCtxReset_v2 11000, PLAIN, (CUdevice, device)
#define CALL_cuDevicePrimaryCtxSetFlags_v2 11000, PLAIN, (CUdevice, device)(unsigned, flags)
#define CALL_cuDevicePrimaryCtxGetState 7000, PLAIN, \
	(CUdevice, device)(unsigned *, flags)(int *, active)
#define CALL_cuCtxCreate_v2 3020, PLAIN, (CUcontext *, context)(unsigned, flags)(CUdevice, device)
#define CALL_cuCtxCreate_v3 11040, PLAIN, \
	(CUcontext *, context)(void *, affinities)(int, count)(unsigned, flags)(CUdevice, device)
#define CALL_cuCtxCreate_v4 12050, PLAIN, \
	(CUcontext *, context)(void *, params)(unsigned, flags)(CUdevice, device)
#define CALL_cuCtxDestroy_v2 4000, PLAIN, (CUcontext, context)
#define CALL_cuCtxDetach 2000, PLAIN, (CUcontext, context)
#define CALL_cuCtxSetCurrent 4000, PLAIN, (CUcontext, context)
#define CALL_cuCtxGetCurrent 4000, PLAIN, (CUcontext *, context)
#define CALL_cuCtxPushCurrent_v2 4000, PLAIN, (CUcontext, context)
#define CALL_cuCtxPopCurrent_v2 4000, PLAIN, (CUcontext *, context)
#define CALL_cuCtxGetDevice 2000, PLAIN, (CUdevice *, device)
#define CALL_cuCtxGetDevice_v2 13000, PLAIN, (CUdevice *, device)(CUcontext, context)
#define CALL_cuCtxGetFlags 7000, PLAIN, (unsigned *, flags)
#define CALL_cuCtxGetId 12000, PLAIN, (CUcontext, context)(unsigned long long *, id)
#define CALL_cuCtxGetApiVersion 3020, PLAIN, (CUcontext, context)(unsigned *, version)
#define CALL_cuCtxGetStreamPriorityRange 5050, PLAIN, (int *, least)(int *, greatest)
#define CALL_cuCtxSetLimit 3010, PLAIN, (unsigned, limit)(size_t, value)
#define CALL_cuCtxGetLimit 3010, PLAIN, (size_t *, value)(unsigned, limit)
#define CALL_cuCtxSetCacheConfig 3020, PLAIN, (int, config)
#define CALL_cuCtxSetSharedMemConfig 4020, PLAIN, (int, config)
#define CALL_cuCtxSynchronize 2000, PLAIN,
#define CALL_cuCtxSynchronize_v2 13000, PLAIN, (CUcontext, context)

/* Modules, libraries and linking */
#define CALL_cuModuleLoad 2000, PLAIN, (CUmodule *, module)(const char *, path)
#define CALL_cuModuleLoadData 2000, PLAIN, (CUmodule *, module)(const void *, image)
#define CALL_cuModuleLoadFatBinary 2000, PLAIN, (CUmodule *, module)(const void *, image)
#define CALL_cuModuleLoadDataEx 2010, PLAIN, (CUmodule *, module)(const void *, image) P_JIT_OPTIONS
#define CALL_cuLibraryLoadData 12000, PLAIN, \
	(CUlibrary *, module)(const void *, image) P_LIBRARY_OPTIONS
#define CALL_cuLibraryLoadFromFile 12000, PLAIN, \
	(CUlibrary *, module)(const char *, path) P_LIBRARY_OPTIONS
#define CALL_cuModuleUnload 2000, PLAIN, (CUmodule, module)
#define CALL_cuLibraryUnload 12000, PLAIN, (CUlibrary, module)
#define CALL_cuModuleGetLoadingMode 11070, PLAIN, (int *, mode)
#define CALL_cuLibraryGetModule 12000, PLAIN, (CUmodule *, module)(CUlibrary, library)
#define CALL_cuModuleGetFunction 2000, PLAIN, \
	(CUfunction *, function)(CUmodule, module)(const char *, name)
#define CALL_cuLibraryGetKernel 12000, PLAIN, \
	(CUkernel *, function)(CUlibrary, module)(const char *, name)
#define CALL_cuModuleGetFunctionCount 12040, PLAIN, (unsigned *, count)(CUmodule, module)
#define CALL_cuLibraryGetKernelCount 12040, PLAIN, (unsigned *, count)(CUlibrary, module)
#define CALL_cuModuleEnumerateFunctions 12040, PLAIN, \
	(CUfunction *, functions)(unsigned, room)(CUmodule, module)
#define CALL_cuLibraryEnumerateKernels 12040, PLAIN, \
	(CUkernel *, functions)(unsigned, room)(CUlibrary, module)
#define CALL_cuModuleGetGlobal_v2 3020, PLAIN, P_RANGE_OUT (CUmodule, module)(const char *, name)
#define CALL_cuLibraryGetGlobal 12000, PLAIN, P_RANGE_OUT (CUlibrary, module)(const char *, name)
#define CALL_cuLibraryGetManaged 12000, PLAIN, P_RANGE_OUT (CUlibrary, module)(const char *, name)
#define CALL_cuLinkCreate_v2 6050, PLAIN, P_JIT_OPTIONS (void **, handle)
#define CALL_cuLinkAddData_v2 6050, PLAIN, \
	(void *, handle)(int, type)(void *, data)(size_t, size)(const char *, name) P_JIT_OPTIONS
#define CALL_cuLinkAddFile_v2 6050, PLAIN, \
	(void *, handle)(int, type)(const char *, path) P_JIT_OPTIONS
#define CALL_cuLinkComplete 5050, PLAIN, (void *, handle)(void **, cubin)(size_t *, size)

/* Functions and kernels */
#define CALL_cuFuncGetName 12030, PLAIN, (const char **, name)(CUfunction, function)
#define CALL_cuKernelGetName 12030, PLAIN, (const char **, name)(CUkernel, function)
#define CALL_cuFuncGetModule 11000, PLAIN, (CUmodule *, module)(CUfunction, function)
#define CALL_cuKernelGetLibrary 12050, PLAIN, (CUlibrary *, module)(CUkernel, function)
#define CALL_cuKernelGetFunction 12000, PLAIN, (CUfunction *, function)(CUkernel, kernel)
#define CALL_cuFuncGetParamInfo 12040, PLAIN, (CUfunction, function) P_PARAM_INFO
#define CALL_cuKernelGetParamInfo 12040, PLAIN, (CUkernel, function) P_PARAM_INFO
#define CALL_cuFuncGetAttribute 2020, PLAIN, (int *, value) P_ATTRIBUTE (CUfunction, function)
#define CALL_cuKernelGetAttribute 12000, PLAIN, \
	(int *, value) P_ATTRIBUTE (CUkernel, function)(CUdevice, device)
#define CALL_cuFuncSetAttribute 9000, PLAIN, (CUfunction, function) P_ATTRIBUTE (int, value)
#define CALL_cuKernelSetAttribute 12000, PLAIN, \
	P_ATTRIBUTE (int, value)(CUkernel, function)(CUdevice, device)
#define CALL_cuFuncLoad 12040, PLAIN, (CUfunction, function)
#define CALL_cuFuncSetCacheConfig 3000, PLAIN, (CUfunction, function)(int, config)
#define CALL_cuKernelSetCacheConfig 12000, PLAIN, \
	(CUkernel, function)(int, config)(CUdevice, device)
#define CALL_cuFuncSetSharedMemConfig 4020, PLAIN, (CUfunction, function)(int, config)
#define CALL_cuFuncSetBlockShape 2000, PLAIN, (CUfunction, function)(int, x)(int, y)(int, z)
#define CALL_cuOccupancyMaxActiveBlocksPerMultiprocessor 6050, PLAIN, P_OCCUPANCY
#define CALL_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags 7000, PLAIN, \
	P_OCCUPANCY (unsigned, flags)
#define CALL_cuOccupancyMaxPotentialBlockSize 6050, PLAIN, P_BEST_BLOCK
#define CALL_cuOccupancyMaxPotentialBlockSizeWithFlags 7000, PLAIN, P_BEST_BLOCK (unsigned, flags)
#define CALL_cuOccupancyMaxPotentialClusterSize 11070, PLAIN, \
	(int *, blocks)(CUfunction, function)(const CUlaunchConfig *, config)
#define CALL_cuOccupancyMaxActiveClusters 11070, PLAIN, \
	(int *, clusters)(CUfunction, function)(const CUlaunchConfig *, config)

/* Launches */
#define CALL_cuLaunchKernel 4000, PTSZ, P_LAUNCH (void **, extra)
#define CALL_cuLaunchCooperativeKernel 9000, PTSZ, P_LAUNCH
#define CALL_cuLaunchKernelEx 11060, PTSZ, \
	(const CUlaunchConfig *, config)(CUfunction, function)(void **, params)(void **, extra)
#define CALL_cuLaunchHostFunc 10000, PTSZ, (CUstream, stream)(CUhostFn, function)(void *, data)
#define CALL_cuLaunch 2000, PLAIN, (CUfunction, function)
#define CALL_cuLaunchGrid 2000, PLAIN, (CUfunction, function)(int, x)(int, y)
#define CALL_cuLaunchGridAsync 2000, PLAIN, (CUfunction, function)(int, x)(int, y)(CUstream, stream)
#define CALL_cuLaunchCooperativeKernelMultiDevice 9000, PLAIN, \
	(void *, list)(unsigned, count)(unsigned, flags)

/* Tensor maps */
#define P_TENSOR (void *, map)(int, type)(unsigned, rank)(void *, address) \
	(const uint64_t *, sizes)(const uint64_t *, strides)
#define P_PIXELS (unsigned, channels)(unsigned, pixels)
#define P_TRAVERSAL (const unsigned *, steps)(int, interleave)
#define P_LAYOUT (int, swizzle)(int, promotion)(int, fill)
#define CALL_cuTensorMapEncodeTiled 12000, PLAIN, \
	P_TENSOR (const unsigned *, box) P_TRAVERSAL P_LAYOUT
#define CALL_cuTensorMapEncodeIm2col 12000, PLAIN, \
	P_TENSOR (const int *, lower)(const int *, upper) P_PIXELS P_TRAVERSAL P_LAYOUT
#define CALL_cuTensorMapEncodeIm2colWide 12080, PLAIN, \
	P_TENSOR (int, lower)(int, upper) P_PIXELS P_TRAVERSAL (int, mode) P_LAYOUT
#define CALL_cuTensorMapReplaceAddress 12000, PLAIN, (void *, map)(void *, address)

/* Memory */
#define CALL_cuMemGetInfo_v2 3020, PLAIN, (size_t *, available)(size_t *, total)
#define CALL_cuMemAlloc_v2 3020, PLAIN, P_ALLOCATION
#define CALL_cuMemAllocPitch_v2 3020, PLAIN, \
	(CUdeviceptr *, address)(size_t *, pitch) P_AREA (unsigned, element)
#define CALL_cuMemAllocManaged 6000, PLAIN, P_ALLOCATION (unsigned, flags)
#define CALL_cuMemAllocAsync 11020, PTSZ, P_ALLOCATION (CUstream, stream)
#define CALL_cuMemAllocFromPoolAsync 11020, PTSZ, \
	P_ALLOCATION (CUmemoryPool, pool)(CUstream, stream)
#define CALL_cuMemAllocHost_v2 3020, PLAIN, (void **, start)(size_t, size)
#define CALL_cuMemHostAlloc 2020, PLAIN, (void **, start)(size_t, size)(unsigned, flags)
#define CALL_cuMemHostRegister_v2 6050, PLAIN, (void *, start)(size_t, size)(unsigned, flags)
#define CALL_cuMemHostUnregister 4000, PLAIN, (void *, start)
#define CALL_cuMemFree_v2 3020, PLAIN, (CUdeviceptr, address)
#define CALL_cuMemFreeAsync 11020, PTSZ, (CUdeviceptr, address)(CUstream, stream)
#define CALL_cuMemFreeHost 2000, PLAIN, (void *, start)
#define CALL_cuIpcCloseMemHandle 4010, PLAIN, (CUdeviceptr, address)
#define CALL_cuMemMap 10020, PLAIN, P_RANGE (size_t, offset)(uint64_t, handle)(uint64_t, flags)
#define CALL_cuMemUnmap 10020, PLAIN, P_RANGE
#define CALL_cuMemAdvise 8000, PLAIN, P_RANGE (int, advice)(CUdevice, device)
#define CALL_cuMemAdvise_v2 12020, PLAIN, P_RANGE (int, advice)(CUmemLocation, location)
#define CALL_cuMemPrefetchAsync 8000, PTSZ, P_RANGE (CUdevice, device)(CUstream, stream)
#define CALL_cuMemPrefetchAsync_v2 12020, PTSZ, \
	P_RANGE (CUmemLocation, location)(unsigned, flags)(CUstream, stream)
#define CALL_cuStreamAttachMemAsync 6000, PTSZ, (CUstream, stream) P_RANGE (unsigned, flags)
#define CALL_cuMemHostGetDevicePointer_v2 3020, PLAIN, \
	(CUdeviceptr *, address)(void *, start)(unsigned, flags)
#define CALL_cuMemGetAddressRange_v2 3020, PLAIN, P_RANGE_OUT (CUdeviceptr, inside)
#define CALL_cuPointerGetAttribute 4000, PLAIN, (void *, out)(int, attribute)(CUdeviceptr, address)
#define CALL_cuPointerGetAttributes 7000, PLAIN, \
	(unsigned, count)(int *, attributes)(void **, outs)(CUdeviceptr, address)
#define CALL_cuDeviceGetDefaultMemPool 11020, PLAIN, (CUmemoryPool *, pool)(CUdevice, device)
#define CALL_cuDeviceGetMemPool 11020, PLAIN, (CUmemoryPool *, pool)(CUdevice, device)
#define CALL_cuMemGetDefaultMemPool 13000, PLAIN, \
	(CUmemoryPool *, pool)(CUmemLocation *, location)(int, type)
#define CALL_cuMemGetMemPool 13000, PLAIN, \
	(CUmemoryPool *, pool)(CUmemLocation *, location)(int, type)
#define CALL_cuMemPoolCreate 11020, PLAIN, (CUmemoryPool *, pool)(const CUmemPoolProps *, props)
#define CALL_cuMemPoolDestroy 11020, PLAIN, (CUmemoryPool, pool)
#define CALL_cuMemPoolSetAttribute 11020, PLAIN, \
	(CUmemoryPool, pool)(unsigned, attribute)(void *, value)
#define CALL_cuMemPoolGetAttribute 11020, PLAIN, \
	(CUmemoryPool, pool)(unsigned, attribute)(void *, value)
#define CALL_cuMemPoolTrimTo 11020, PLAIN, (CUmemoryPool, pool)(size_t, size)
#define CALL_cuMemPoolSetAccess 11020, PLAIN, \
	(CUmemoryPool, pool)(const void *, list)(size_t, count)

/* Copies and fills */
#define CALL_cuMemcpy 4000, PTDS, P_D_TO_D
#define CALL_cuMemcpyAsync 4000, PTSZ, P_D_TO_D (CUstream, stream)
#define CALL_cuMemcpyHtoD_v2 3020, PTDS, P_H_TO_D
#define CALL_cuMemcpyHtoDAsync_v2 3020, PTSZ, P_H_TO_D (CUstream, stream)
#define CALL_cuMemcpyDtoH_v2 3020, PTDS, P_D_TO_H
#define CALL_cuMemcpyDtoHAsync_v2 3020, PTSZ, P_D_TO_H (CUstream, stream)
#define CALL_cuMemcpyDtoD_v2 3020, PTDS, P_D_TO_D
#define CALL_cuMemcpyDtoDAsync_v2 3020, PTSZ, P_D_TO_D (CUstream, stream)
#define CALL_cuMemcpyPeer 4000, PTDS, P_PEER
#define CALL_cuMemcpyPeerAsync 4000, PTSZ, P_PEER (CUstream, stream)
#define CALL_cuMemcpy2D_v2 3020, PTDS, (const CUDA_MEMCPY2D *, copy)
#define CALL_cuMemcpy2DUnaligned_v2 3020, PTDS, (const CUDA_MEMCPY2D *, copy)
#define CALL_cuMemcpy2DAsync_v2 3020, PTSZ, (const CUDA_MEMCPY2D *, copy)(CUstream, stream)
#define CALL_cuMemcpy3D_v2 3020, PTDS, (const CUDA_MEMCPY3D *, copy)
#define CALL_cuMemcpy3DAsync_v2 3020, PTSZ, (const CUDA_MEMCPY3D *, copy)(CUstream, stream)
#define CALL_cuMemcpy3DPeer 4000, PTDS, (const CUDA_MEMCPY3D_PEER *, copy)
#define CALL_cuMemcpy3DPeerAsync 4000, PTSZ, (const CUDA_MEMCPY3D_PEER *, copy)(CUstream, stream)
#define CALL_cuMemcpyBatchAsync 12080, PTSZ, P_BATCH (size_t *, failed)(CUstream, stream)
#define CALL_cuMemcpyBatchAsync_v2 13000, PTSZ, P_BATCH (CUstream, stream)
#define CALL_cuMemcpy3DBatchAsync 12080, PTSZ, \
	(size_t, count)(void *, list)(size_t *, failed)(uint64_t, flags)(CUstream, stream)
#define CALL_cuMemcpy3DBatchAsync_v2 13000, PTSZ, \
	(size_t, count)(void *, list)(uint64_t, flags)(CUstream, stream)
#define CALL_cuMemcpyAtoD_v2 3020, PTDS, (CUdeviceptr, to)(void *, from)(size_t, at)(size_t, size)
#define CALL_cuMemcpyDtoA_v2 3020, PTDS, (void *, to)(size_t, at)(CUdeviceptr, from)(size_t, size)
#define CALL_cuMemsetD8_v2 3020, PTDS, P_FILL(uint8_t)
#define CALL_cuMemsetD16_v2 3020, PTDS, P_FILL(uint16_t)
#define CALL_cuMemsetD32_v2 3020, PTDS, P_FILL(uint32_t)
#define CALL_cuMemsetD8Async 3020, PTSZ, P_FILL(uint8_t) (CUstream, stream)
#define CALL_cuMemsetD16Async 3020, PTSZ, P_FILL(uint16_t) (CUstream, stream)
#define CALL_cuMemsetD32Async 3020, PTSZ, P_FILL(uint32_t) (CUstream, stream)
#define CALL_cuMemsetD2D8_v2 3020, PTDS, P_FILL_2D(uint8_t)
#define CALL_cuMemsetD2D16_v2 3020, PTDS, P_FILL_2D(uint16_t)
#define CALL_cuMemsetD2D32_v2 3020, PTDS, P_FILL_2D(uint32_t)
#define CALL_cuMemsetD2D8Async 3020, PTSZ, P_FILL_2D(uint8_t) (CUstream, stream)
#define CALL_cuMemsetD2D16Async 3020, PTSZ, P_FILL_2D(uint16_t) (CUstream, stream)
#define CALL_cuMemsetD2D32Async 3020, PTSZ, P_FILL_2D(uint32_t) (CUstream, stream)
#define CALL_cuStreamWriteValue32_v2 11070, PTSZ, \
	(CUstream, stream)(CUdeviceptr, to)(uint32_t, value)(unsigned, flags)
#define CALL_cuStreamWriteValue64_v2 11070, PTSZ, \
	(CUstream, stream)(CUdeviceptr, to)(uint64_t, value)(unsigned, flags)
#define CALL_cuStreamBatchMemOp_v2 11070, PTSZ, \
	(CUstream, stream)(unsigned, count)(void *, list)(unsigned, flags)

/* Streams and events */
#define CALL_cuStreamCreate 2000, PLAIN, (CUstream *, stream)(unsigned, flags)
#define CALL_cuStreamCreateWithPriority 5050, PLAIN, \
	(CUstream *, stream)(unsigned, flags)(int, priority)
#define CALL_cuStreamDestroy_v2 4000, PLAIN, (CUstream, stream)
#define CALL_cuStreamGetFlags 5050, PTSZ, (CUstream, stream)(unsigned *, out)
#define CALL_cuStreamGetPriority 5050, PTSZ, (CUstream, stream)(int *, out)
#define CALL_cuStreamGetId 12000, PTSZ, (CUstream, stream)(unsigned long long *, out)
#define CALL_cuStreamGetDevice 12080, PTSZ, (CUstream, stream)(CUdevice *, out)
#define CALL_cuStreamGetCtx 9020, PTSZ, (CUstream, stream)(CUcontext *, out)
#define CALL_cuStreamGetCtx_v2 12050, PTSZ, (CUstream, stream)(CUcontext *, out)(void **, green)
#define CALL_cuStreamSynchronize 2000, PTSZ, (CUstream, stream)
#define CALL_cuStreamQuery 2000, PTSZ, (CUstream, stream)
#define CALL_cuStreamAddCallback 5000, PTSZ, \
	(CUstream, stream)(CUstreamCallback, callback)(void *, data)(unsigned, flags)
#define CALL_cuStreamWaitEvent 3020, PTSZ, (CUstream, stream)(CUevent, event)(unsigned, flags)
#define CALL_cuStreamIsCapturing 10000, PTSZ, (CUstream, stream)(int *, out)
#define CALL_cuStreamBeginCapture 10000, PTSZ, (CUstream, stream)
#define CALL_cuStreamBeginCapture_v2 10010, PTSZ, (CUstream, stream)(int, mode)
#define CALL_cuStreamBeginCaptureToGraph 12030, PTSZ, (CUstream, stream)(CUgraph, graph) \
	(const CUgraphNode *, after)(const void *, edges)(size_t, count)(int, mode)
#define CALL_cuStreamEndCapture 10000, PTSZ, (CUstream, stream)(CUgraph *, graph)
#define CALL_cuStreamGetCaptureInfo_v2 11030, PTSZ, P_CAPTURE_INFO (size_t *, count)
#define CALL_cuStreamGetCaptureInfo_v3 12030, PTSZ, \
	P_CAPTURE_INFO (const void **, edges)(size_t *, count)
#define CALL_cuStreamUpdateCaptureDependencies 11030, PTSZ, \
	(CUstream, stream)(CUgraphNode *, after)(size_t, count)(unsigned, flags)
#define CALL_cuStreamUpdateCaptureDependencies_v2 12030, PTSZ, (CUstream, stream) \
	(CUgraphNode *, after)(const void *, edges)(size_t, count)(unsigned, flags)
#define CALL_cuThreadExchangeStreamCaptureMode 10010, PLAIN, (int *, mode)
#define CALL_cuEventCreate 2000, PLAIN, (CUevent *, event)(unsigned, flags)
#define CALL_cuEventDestroy 2000, PLAIN, (CUevent, event)
#define CALL_cuEventDestroy_v2 4000, PLAIN, (CUevent, event)
#define CALL_cuEventRecord 2000, PTSZ, (CUevent, event)(CUstream, stream)
#define CALL_cuEventRecordWithFlags 11010, PTSZ, (CUevent, event)(CUstream, stream)(unsigned, flags)
#define CALL_cuEventSynchronize 2000, PLAIN, (CUevent, event)
#define CALL_cuEventQuery 2000, PLAIN, (CUevent, event)
#define CALL_cuEventElapsedTime 2000, PLAIN, (float *, milliseconds)(CUevent, start)(CUevent, end)
#define CALL_cuEventElapsedTime_v2 12080, PLAIN, \
	(float *, milliseconds)(CUevent, start)(CUevent, end)

/* Graphs */
#define CALL_cuGraphCreate 10000, PLAIN, (CUgraph *, graph)(unsigned, flags)
#define CALL_cuGraphDestroy 10000, PLAIN, (CUgraph, graph)
#define CALL_cuGraphClone 10000, PLAIN, (CUgraph *, clone)(CUgraph, graph)
#define CALL_cuGraphNodeFindInClone 10000, PLAIN, \
	(CUgraphNode *, node)(CUgraphNode, original)(CUgraph, clone)
#define CALL_cuGraphAddNode 12020, PLAIN, P_NEW_NODE (size_t, count)(CUgraphNodeParams *, params)
#define CALL_cuGraphAddNode_v2 12030, PLAIN, \
	P_NEW_NODE (const void *, edges)(size_t, count)(CUgraphNodeParams *, params)
#define CALL_cuGraphAddEmptyNode 10000, PLAIN, P_NEW_NODE (size_t, count)
#define CALL_cuGraphAddKernelNode 10000, PLAIN, P_NEW_NODE (size_t, count) P_KERNEL_V1
#define CALL_cuGraphAddKernelNode_v2 12000, PLAIN, P_NEW_NODE (size_t, count) P_KERNEL_V2
#define CALL_cuGraphAddMemcpyNode 10000, PLAIN, P_NEW_NODE (size_t, count) P_COPY_NODE
#define CALL_cuGraphAddMemsetNode 10000, PLAIN, P_NEW_NODE (size_t, count) P_FILL_NODE
#define CALL_cuGraphAddHostNode 10000, PLAIN, P_NEW_NODE (size_t, count) P_HOST_NODE
#define CALL_cuGraphAddChildGraphNode 10000, PLAIN, P_NEW_NODE (size_t, count)(CUgraph, value)
#define CALL_cuGraphNodeSetParams 12020, PLAIN, (CUgraphNode, node)(CUgraphNodeParams *, params)
#define CALL_cuGraphKernelNodeSetParams 10000, PLAIN, (CUgraphNode, node) P_KERNEL_V1
#define CALL_cuGraphKernelNodeSetParams_v2 12000, PLAIN, (CUgraphNode, node) P_KERNEL_V2
#define CALL_cuGraphMemcpyNodeSetParams 10000, PLAIN, \
	(CUgraphNode, node)(const CUDA_MEMCPY3D *, value)
#define CALL_cuGraphMemsetNodeSetParams 10000, PLAIN, \
	(CUgraphNode, node)(const CUDA_MEMSET_NODE_PARAMS *, value)
#define CALL_cuGraphAddDependencies 10000, PLAIN, P_NEW_EDGES (size_t, count)
#define CALL_cuGraphAddDependencies_v2 12030, PLAIN, \
	P_NEW_EDGES (const void *, edges)(size_t, count)
#define CALL_cuGraphGetNodes 10000, PLAIN, (CUgraph, graph)(CUgraphNode *, nodes)(size_t *, count)
#define CALL_cuGraphNodeGetDependencies 10000, PLAIN, \
	(CUgraphNode, node)(CUgraphNode *, nodes)(size_t *, count)
#define CALL_cuGraphNodeGetDependencies_v2 12030, PLAIN, \
	(CUgraphNode, node)(CUgraphNode *, nodes)(void *, edges)(size_t *, count)
#define CALL_cuGraphNodeGetType 10000, PLAIN, (CUgraphNode, node)(int *, out)
#define CALL_cuGraphKernelNodeGetParams 10000, PLAIN, \
	(CUgraphNode, node)(CUDA_KERNEL_NODE_PARAMS_v1 *, params)
#define CALL_cuGraphKernelNodeGetParams_v2 12000, PLAIN, \
	(CUgraphNode, node)(CUDA_KERNEL_NODE_PARAMS_v2 *, params)
#define CALL_cuGraphKernelNodeGetAttribute 11000, PLAIN, \
	(CUgraphNode, node)(int, id)(CUlaunchAttributeValue *, value)
#define CALL_cuGraphMemcpyNodeGetParams 10000, PLAIN, (CUgraphNode, node)(CUDA_MEMCPY3D *, out)
#define CALL_cuGraphMemsetNodeGetParams 10000, PLAIN, \
	(CUgraphNode, node)(CUDA_MEMSET_NODE_PARAMS *, out)
#define CALL_cuGraphHostNodeGetParams 10000, PLAIN, \
	(CUgraphNode, node)(CUDA_HOST_NODE_PARAMS *, out)
#define CALL_cuGraphChildGraphNodeGetGraph 10000, PLAIN, (CUgraphNode, node)(CUgraph *, out)
#define CALL_cuUserObjectCreate 11030, PLAIN, (CUuserObject *, object)(void *, data) \
	(CUhostFn, destroy)(unsigned, references)(unsigned, flags)
#define CALL_cuUserObjectRetain 11030, PLAIN, P_HOLDS
#define CALL_cuUserObjectRelease 11030, PLAIN, P_HOLDS
#define CALL_cuGraphRetainUserObject 11030, PLAIN, (CUgraph, graph) P_HOLDS (unsigned, flags)
#define CALL_cuGraphReleaseUserObject 11030, PLAIN, (CUgraph, graph) P_HOLDS

/* Instances of graphs */
#define CALL_cuGraphInstantiate 10000, PLAIN, P_NEW_INSTANCE P_ERROR_LOG
#define CALL_cuGraphInstantiate_v2 11000, PLAIN, P_NEW_INSTANCE P_ERROR_LOG
#define CALL_cuGraphInstantiateWithFlags 11040, PLAIN, P_NEW_INSTANCE (uint64_t, flags)
#define CALL_cuGraphInstantiateWithParams 12000, PTSZ, \
	P_NEW_INSTANCE (CUDA_GRAPH_INSTANTIATE_PARAMS *, params)
#define CALL_cuGraphExecDestroy 10000, PLAIN, (CUgraphExec, instance)
#define CALL_cuGraphLaunch 10000, PTSZ, (CUgraphExec, instance)(CUstream, stream)
#define CALL_cuGraphUpload 11010, PTSZ, (CUgraphExec, instance)(CUstream, stream)
#define CALL_cuGraphExecUpdate 10020, PLAIN, \
	(CUgraphExec, instance)(CUgraph, graph)(CUgraphNode *, failed)(int *, outcome)
#define CALL_cuGraphExecUpdate_v2 12000, PLAIN, \
	(CUgraphExec, instance)(CUgraph, graph)(CUgraphExecUpdateResultInfo *, info)
#define CALL_cuGraphExecNodeSetParams 12020, PLAIN, P_STEP (CUgraphNodeParams *, params)
#define CALL_cuGraphExecKernelNodeSetParams 10010, PLAIN, P_STEP P_KERNEL_V1
#define CALL_cuGraphExecKernelNodeSetParams_v2 12000, PLAIN, P_STEP P_KERNEL_V2
#define CALL_cuGraphExecMemcpyNodeSetParams 10020, PLAIN, P_STEP P_COPY_NODE
#define CALL_cuGraphExecMemsetNodeSetParams 10020, PLAIN, P_STEP P_FILL_NODE
#define CALL_cuGraphExecHostNodeSetParams 10020, PLAIN, P_STEP P_HOST_NODE
#define CALL_cuGraphExecChildGraphNodeSetParams 11010, PLAIN, P_STEP (CUgraph, value)
#define CALL_cuGraphNodeSetEnabled 11060, PLAIN, P_STEP (unsigned, enabled)

/* clang-format on */

#endif
