/* module.c - modules and their functions. A library is a module here, and a CUkernel a function. */
#include "cpu/libcuda/entry.h"

#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>

enum { EAGER_LOADING = 1, FUNCTION_ATTRIBUTES = 16 };

#define ENTER_MODULE(handle)                                                                       \
	ENTER(NEED_INIT);                                                                          \
	if (!module_is_loaded((struct module *)(handle)))                                          \
	return CUDA_ERROR_INVALID_HANDLE

/* Declares `info`. */
#define ENTER_FUNCTION(function)                                                                   \
	ENTER(NEED_INIT);                                                                          \
	if (!kernel_is_loaded((struct kernel *)(function)))                                        \
		return CUDA_ERROR_INVALID_HANDLE;                                                  \
	const struct kernel_info *info __attribute__((unused)) =                                   \
		kernel_describe((struct kernel *)(function))

static CUresult load(enum need need, CUmodule *module, const void *image)
{
	ENTER(need);
	struct module *loaded = NULL;

	if (!module || !image)
		return CUDA_ERROR_INVALID_VALUE;
	CUresult result = module_load(image, &loaded);

	*module = (CUmodule)loaded;
	return result;
}

static CUresult load_file(enum need need, CUmodule *module, const char *path)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	char *text = NULL;
	size_t room = 0;

	if (!file)
		return CUDA_ERROR_FILE_NOT_FOUND;
	CUresult result = getdelim(&text, &room, '\0', file) > 0 ? load(need, module, text)
								 : CUDA_ERROR_INVALID_IMAGE;

	fclose(file);
	free(text);
	return result;
}

ENTRY_IS(cuModuleLoadData, load(NEED_CONTEXT, module, image))
ENTRY_LIKE(cuModuleLoadDataEx, cuModuleLoadData)
ENTRY_LIKE(cuModuleLoadFatBinary, cuModuleLoadData)
ENTRY_IS(cuModuleLoad, load_file(NEED_CONTEXT, module, path))
ENTRY_IS(cuLibraryLoadData, load(NEED_INIT, module, image))
ENTRY_IS(cuLibraryLoadFromFile, load_file(NEED_INIT, module, path))

ENTRY(cuModuleUnload)
{
	ENTER_MODULE(module);
	module_unload((struct module *)module);
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuLibraryUnload, cuModuleUnload)
ENTRY_IS(cuModuleGetLoadingMode, ANSWER(mode, EAGER_LOADING))
ENTRY_AFTER(ENTER_MODULE(library), cuLibraryGetModule, ANSWER(module, library))

ENTRY(cuModuleGetFunction)
{
	ENTER_MODULE(module);
	if (!function || !name)
		return CUDA_ERROR_INVALID_VALUE;
	*function = (CUfunction)module_kernel((struct module *)module, name);
	return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

ENTRY_LIKE(cuLibraryGetKernel, cuModuleGetFunction)
ENTRY_AFTER(ENTER_MODULE(module), cuModuleGetFunctionCount,
	    ANSWER(count, module_kernel_count((struct module *)module)))
ENTRY_LIKE(cuLibraryGetKernelCount, cuModuleGetFunctionCount)

ENTRY(cuModuleEnumerateFunctions)
{
	ENTER_MODULE(module);
	for (unsigned i = 0;
	     functions && i < room && i < module_kernel_count((struct module *)module); i++)
		functions[i] = (CUfunction)module_kernel_at((struct module *)module, i);
	return functions ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

ENTRY_LIKE(cuLibraryEnumerateKernels, cuModuleEnumerateFunctions)

ENTRY(cuModuleGetGlobal_v2)
{
	ENTER_MODULE(module);
	uint64_t place, bytes;

	if (!name)
		return CUDA_ERROR_INVALID_VALUE;
	if (!module_global((struct module *)module, name, &place, &bytes))
		return CUDA_ERROR_NOT_FOUND;
	(void)ANSWER(address, place);
	(void)ANSWER(size, bytes);
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuLibraryGetGlobal, cuModuleGetGlobal_v2)

/* Kernels reach the variable by its name, and the host by this address of the same bytes. */
ENTRY(cuLibraryGetManaged)
{
	ENTER_MODULE(module);
	uint64_t place, bytes;

	if (!name || !module_global((struct module *)module, name, &place, &bytes))
		return name ? CUDA_ERROR_NOT_FOUND : CUDA_ERROR_INVALID_VALUE;
	(void)ANSWER(address, (uintptr_t)memory_host(place, bytes));
	(void)ANSWER(size, bytes);
	return CUDA_SUCCESS;
}
ENTRY_AFTER(ENTER_FUNCTION(function), cuFuncGetName, ANSWER(name, info->name))
ENTRY_LIKE(cuKernelGetName, cuFuncGetName)
ENTRY_AFTER(ENTER_FUNCTION(function), cuFuncGetModule, ANSWER(module, (CUmodule)info->module))
ENTRY_LIKE(cuKernelGetLibrary, cuFuncGetModule)
ENTRY_AFTER(ENTER_FUNCTION(kernel), cuKernelGetFunction, ANSWER(function, kernel))

ENTRY(cuFuncGetParamInfo)
{
	ENTER_FUNCTION(function);
	if (index >= info->param_count)
		return CUDA_ERROR_INVALID_VALUE;
	(void)ANSWER(size, info->params[index].size);
	return ANSWER(offset, info->params[index].offset);
}

ENTRY_LIKE(cuKernelGetParamInfo, cuFuncGetParamInfo)

ENTRY(cuFuncGetAttribute)
{
	ENTER_FUNCTION(function);
	const uint32_t values[FUNCTION_ATTRIBUTES] = {
		[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = info->max_threads,
		[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = info->static_shared,
		[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = info->const_bytes,
		[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = info->local_bytes,
		[CU_FUNC_ATTRIBUTE_PTX_VERSION] = info->target,
		[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = info->target,
		[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = info->max_dynamic_shared,
		[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = info->cluster[0],
		[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + 1] = info->cluster[1],
		[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = info->cluster[2],
		[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] =
			info->max_cluster > LIMIT_PORTABLE_CLUSTER,
	};

	return (size_t)attribute < COUNT(values) ? ANSWER(value, (int)values[attribute])
						 : CUDA_ERROR_INVALID_VALUE;
}

ENTRY_LIKE(cuKernelGetAttribute, cuFuncGetAttribute)

ENTRY(cuFuncSetAttribute)
{
	ENTER_FUNCTION(function);
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
		return kernel_allow_dynamic_shared((struct kernel *)function, value);
	int number = (int)attribute;

	if (number >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
	    number <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)
		return kernel_require_cluster(
			(struct kernel *)function,
			(unsigned)number - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, value);
	if (number == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
		return kernel_allow_large_clusters((struct kernel *)function, value);
	return attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ||
			       number == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE
		       ? CUDA_SUCCESS
		       : CUDA_ERROR_INVALID_VALUE;
}

ENTRY_IS(cuKernelSetAttribute, device_exists(device)
				       ? cuFuncSetAttribute(function, attribute, value)
				       : CUDA_ERROR_INVALID_DEVICE)
ENTRY_AFTER(ENTER_FUNCTION(function), cuFuncLoad, CUDA_SUCCESS)
ENTRY_LIKE(cuFuncSetCacheConfig, cuFuncLoad)
ENTRY_LIKE(cuKernelSetCacheConfig, cuFuncLoad)
ENTRY_LIKE(cuFuncSetSharedMemConfig, cuFuncLoad)
ENTRY_LIKE(cuFuncSetBlockShape, cuFuncLoad)

ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor)
{
	ENTER_FUNCTION(function);
	const struct architecture *limits = info->architecture;
	size_t shared = info->static_shared + dynamic_shared + limits->reserved;
	size_t units = (shared + limits->shared_unit - 1) / limits->shared_unit;

	if (threads <= 0)
		return CUDA_ERROR_INVALID_VALUE;
	size_t most = MIN_OF(limits->blocks, limits->warps / (((size_t)threads + 31) / 32));

	if (units)
		most = MIN_OF(most, (limits->shared_kib << 10) / limits->shared_unit / units);
	return ANSWER(blocks, (uint32_t)threads > info->max_threads ? 0 : (int)most);
}

ENTRY_LIKE(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
	   cuOccupancyMaxActiveBlocksPerMultiprocessor)

ENTRY(cuOccupancyMaxPotentialBlockSize)
{
	int most = 0;
	CUresult result =
		cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);

	most = limit > 0 && limit < most ? limit : most;
	result = result ? result : ANSWER(threads, most);
	result = result ? result
			: cuOccupancyMaxActiveBlocksPerMultiprocessor(
				  blocks, function, most, shared_for ? shared_for(most) : shared);
	return result ? result : ANSWER(blocks, *blocks * device_multiprocessors());
}

ENTRY_LIKE(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize)

ENTRY_AFTER(ENTER_FUNCTION(function), cuOccupancyMaxPotentialClusterSize,
	    ANSWER(blocks,
		   (int)(info->cluster[0] ? info->cluster[0] * info->cluster[1] * info->cluster[2]
					  : info->max_cluster)))

/* Clusters run one after another, each with all the room that it needs. */
ENTRY_AFTER(ENTER_FUNCTION(function), cuOccupancyMaxActiveClusters, ANSWER(clusters, 1))
