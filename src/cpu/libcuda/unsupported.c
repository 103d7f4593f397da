/* unsupported.c - the calls that have no body here, which only say that they are not supported.
 *
 * PyCUDA, which is bound at load time, and cuda.core do not start if any name is missing.
 */
#include "cpu/libcuda/entry.h"

#include <string.h>

/* The makefile reads the table's names. Their symbols are weak, so a body takes their place. */
#ifndef NAMES_WITH_ROWS
#define NAMES_WITH_ROWS ""
#endif

#define NAMES                                                                                      \
	NAMES_WITH_ROWS                                                                            \
	" Array3DCreate_v2 Array3DGetDescriptor_v2 ArrayCreate_v2 ArrayDestroy"                    \
	" ArrayGetDescriptor_v2 ArrayGetMemoryRequirements ArrayGetPlane ArrayGetSparseProperties" \
	" CheckpointProcessCheckpoint CheckpointProcessGetRestoreThreadId"                         \
	" CheckpointProcessGetState CheckpointProcessLock CheckpointProcessRestore"                \
	" CheckpointProcessUnlock CoredumpGetAttribute CoredumpGetAttributeGlobal"                 \
	" CoredumpSetAttribute CoredumpSetAttributeGlobal CtxAttach"                               \
	" CtxFromGreenCtx CtxGetCacheConfig CtxGetDevResource"                                     \
	" CtxGetExecAffinity CtxGetSharedMemConfig CtxRecordEvent CtxResetPersistingL2Cache"       \
	" CtxSetFlags CtxWaitEvent DestroyExternalMemory DestroyExternalSemaphore"                 \
	" DevResourceGenerateDesc DevSmResourceSplitByCount DeviceGetByPCIBusId"                   \
	" DeviceGetDevResource DeviceGetExecAffinitySupport DeviceGetGraphMemAttribute"            \
	" DeviceGetHostAtomicCapabilities DeviceGetLuid DeviceGetNvSciSyncAttributes"              \
	" DeviceGetP2PAtomicCapabilities DeviceGetProperties"                                      \
	" DeviceGetTexture1DLinearMaxWidth DeviceGraphMemTrim DeviceRegisterAsyncNotification"     \
	" DeviceSetGraphMemAttribute DeviceSetMemPool DeviceUnregisterAsyncNotification"           \
	" ExternalMemoryGetMappedBuffer ExternalMemoryGetMappedMipmappedArray"                     \
	" FlushGPUDirectRDMAWrites FuncIsLoaded FuncSetSharedSize GraphAddBatchMemOpNode"          \
	" GraphAddEventRecordNode GraphAddEventWaitNode GraphAddExternalSemaphoresSignalNode"      \
	" GraphAddExternalSemaphoresWaitNode GraphAddMemAllocNode GraphAddMemFreeNode"             \
	" GraphBatchMemOpNodeGetParams GraphBatchMemOpNodeSetParams GraphConditionalHandleCreate"  \
	" GraphDebugDotPrint GraphDestroyNode GraphEventRecordNodeGetEvent"                        \
	" GraphEventRecordNodeSetEvent GraphEventWaitNodeGetEvent GraphEventWaitNodeSetEvent"      \
	" GraphExecBatchMemOpNodeSetParams GraphExecEventRecordNodeSetEvent"                       \
	" GraphExecEventWaitNodeSetEvent GraphExecExternalSemaphoresSignalNodeSetParams"           \
	" GraphExecExternalSemaphoresWaitNodeSetParams GraphExecGetFlags"                          \
	" GraphExternalSemaphoresSignalNodeGetParams GraphExternalSemaphoresSignalNodeSetParams"   \
	" GraphExternalSemaphoresWaitNodeGetParams GraphExternalSemaphoresWaitNodeSetParams"       \
	" GraphGetEdges GraphGetEdges_v2 GraphGetRootNodes GraphHostNodeSetParams"                 \
	" GraphKernelNodeCopyAttributes GraphKernelNodeSetAttribute GraphMemAllocNodeGetParams"    \
	" GraphMemFreeNodeGetParams GraphNodeGetDependentNodes GraphNodeGetDependentNodes_v2"      \
	" GraphNodeGetEnabled GraphRemoveDependencies_v2 GraphicsMapResources"                     \
	" GraphicsResourceGetMappedMipmappedArray GraphicsResourceGetMappedPointer_v2"             \
	" GraphicsResourceSetMapFlags_v2 GraphicsSubResourceGetMappedArray GraphicsUnmapResources" \
	" GraphicsUnregisterResource GreenCtxCreate GreenCtxDestroy GreenCtxGetDevResource"        \
	" GreenCtxGetId GreenCtxRecordEvent GreenCtxStreamCreate GreenCtxWaitEvent"                \
	" ImportExternalMemory ImportExternalSemaphore IpcGetEventHandle IpcGetMemHandle"          \
	" IpcOpenEventHandle IpcOpenMemHandle_v2 LibraryGetUnifiedFunction LinkDestroy"            \
	" LogsCurrent LogsDumpToFile LogsDumpToMemory LogsRegisterCallback LogsUnregisterCallback" \
	" MemAddressFree MemAddressReserve MemBatchDecompressAsync MemCreate"                      \
	" MemDiscardAndPrefetchBatchAsync MemDiscardBatchAsync MemExportToShareableHandle"         \
	" MemGetAccess MemGetAllocationGranularity MemGetAllocationPropertiesFromHandle"           \
	" MemGetHandleForAddressRange MemHostGetFlags MemImportFromShareableHandle"                \
	" MemMapArrayAsync MemPoolExportPointer MemPoolExportToShareableHandle MemPoolGetAccess"   \
	" MemPoolImportFromShareableHandle MemPoolImportPointer MemPrefetchBatchAsync"             \
	" MemRangeGetAttribute MemRangeGetAttributes MemRelease MemRetainAllocationHandle"         \
	" MemSetAccess MemSetMemPool MemcpyAtoA_v2 MemcpyAtoHAsync_v2 MemcpyAtoH_v2"               \
	" MemcpyHtoAAsync_v2 MemcpyHtoA_v2 MipmappedArrayCreate MipmappedArrayDestroy"             \
	" MipmappedArrayGetLevel MipmappedArrayGetMemoryRequirements"                              \
	" MipmappedArrayGetSparseProperties ModuleGetSurfRef ModuleGetTexRef MulticastAddDevice"   \
	" MulticastBindAddr MulticastBindMem MulticastCreate MulticastGetGranularity"              \
	" MulticastUnbind OccupancyAvailableDynamicSMemPerBlock"                                   \
	" ParamSetSize ParamSetTexRef ParamSetf ParamSeti"                                         \
	" ParamSetv PointerSetAttribute SignalExternalSemaphoresAsync StreamCopyAttributes"        \
	" StreamGetAttribute StreamGetGreenCtx StreamSetAttribute StreamWaitValue32_v2"            \
	" StreamWaitValue64_v2 SurfObjectCreate SurfObjectDestroy SurfObjectGetResourceDesc"       \
	" SurfRefGetArray SurfRefSetArray"                                                         \
	" TexObjectCreate TexObjectDestroy"                                                        \
	" TexObjectGetResourceDesc TexObjectGetResourceViewDesc TexObjectGetTextureDesc"           \
	" TexRefCreate TexRefDestroy TexRefGetAddressMode TexRefGetAddress_v2 TexRefGetArray"      \
	" TexRefGetBorderColor TexRefGetFilterMode TexRefGetFlags TexRefGetFormat"                 \
	" TexRefGetMaxAnisotropy TexRefGetMipmapFilterMode TexRefGetMipmapLevelBias"               \
	" TexRefGetMipmapLevelClamp TexRefGetMipmappedArray TexRefSetAddress2D_v3"                 \
	" TexRefSetAddressMode TexRefSetAddress_v2 TexRefSetArray TexRefSetBorderColor"            \
	" TexRefSetFilterMode TexRefSetFlags TexRefSetFormat TexRefSetMaxAnisotropy"               \
	" TexRefSetMipmapFilterMode TexRefSetMipmapLevelBias TexRefSetMipmapLevelClamp"            \
	" TexRefSetMipmappedArray WaitExternalSemaphoresAsync"

CUresult refuse_call(void)
{
	return CUDA_ERROR_NOT_SUPPORTED;
}

__asm__(".irp name," NAMES "\n"
	".weak cu\\name\n"
	".set cu\\name, refuse_call\n"
	".endr");

bool is_refused_call(const char *name)
{
	if (strncmp(name, "cu", 2) != 0 || !name[2])
		return false;
	size_t size = strlen(name += 2);

	for (const char *at = &NAMES[1]; (at = strstr(at, name)); at++)
		if (at[-1] == ' ' && strchr(" _", at[size]))
			return true;
	return false;
}
