/* module.c - modules and their functions. A library is a module here, and a CUkernel a function. */
#include "cpu/libcuda/entry.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	EAGER_LOADING = 1,
	THREADS_PER_MULTIPROCESSOR = 2048,
	BLOCKS_PER_MULTIPROCESSOR = 32,
	FUNCTION_ATTRIBUTES = 16
};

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

/* The forms with options ignore them, and so need not declare them. */
ENTRY(cuModuleLoadData, 2000, (CUmodule * module, const void *image))
{
	return load(NEED_CONTEXT, module, image);
}
ENTRY_ALIAS(cuModuleLoadDataEx, 2010, cuModuleLoadData);
ENTRY_ALIAS(cuModuleLoadFatBinary, 2000, cuModuleLoadData);

ENTRY(cuModuleLoad, 2000, (CUmodule * module, const char *path))
{
	return load_file(NEED_CONTEXT, module, path);
}

ENTRY(cuLibraryLoadData, 12000, (CUmodule * library, const void *image))
{
	return load(NEED_INIT, library, image);
}

ENTRY(cuLibraryLoadFromFile, 12000, (CUmodule * library, const char *path))
{
	return load_file(NEED_INIT, library, path);
}

ENTRY(cuModuleUnload, 2000, (CUmodule module))
{
	ENTER_MODULE(module);
	module_unload((struct module *)module);
	return CUDA_SUCCESS;
}
ENTRY_ALIAS(cuLibraryUnload, 12000, cuModuleUnload);

ENTRY(cuModuleGetLoadingMode, 11070, (int *mode))
{
	return ANSWER(mode, EAGER_LOADING);
}

ENTRY(cuLibraryGetModule, 12000, (CUmodule * module, CUmodule library))
{
	ENTER_MODULE(library);
	return ANSWER(module, library);
}

ENTRY(cuModuleGetFunction, 2000, (CUfunction * function, CUmodule module, const char *name))
{
	ENTER_MODULE(module);
	if (!function || !name)
		return CUDA_ERROR_INVALID_VALUE;
	*function = (CUfunction)module_kernel((struct module *)module, name);
	return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
ENTRY_ALIAS(cuLibraryGetKernel, 12000, cuModuleGetFunction);

ENTRY(cuModuleGetFunctionCount, 12040, (unsigned *count, CUmodule module))
{
	ENTER_MODULE(module);
	return ANSWER(count, module_kernel_count((struct module *)module));
}
ENTRY_ALIAS(cuLibraryGetKernelCount, 12040, cuModuleGetFunctionCount);

ENTRY(cuModuleEnumerateFunctions, 12040, (CUfunction * functions, unsigned room, CUmodule module))
{
	ENTER_MODULE(module);
	for (unsigned i = 0;
	     functions && i < room && i < module_kernel_count((struct module *)module); i++)
		functions[i] = (CUfunction)module_kernel_at((struct module *)module, i);
	return functions ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
ENTRY_ALIAS(cuLibraryEnumerateKernels, 12040, cuModuleEnumerateFunctions);

ENTRY(cuModuleGetGlobal_v2, 3020,
      (CUdeviceptr * address, size_t *size, CUmodule module, const char *name))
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
ENTRY_ALIAS(cuLibraryGetGlobal, 12000, cuModuleGetGlobal_v2);

#define FUNCTION_GETTER(name, kernel_name, since, kernel_since, type, value)                       \
	ENTRY(name, since, (type * out, CUfunction function))                                      \
	{                                                                                          \
		ENTER_FUNCTION(function);                                                          \
		return ANSWER(out, value);                                                         \
	}                                                                                          \
	ENTRY_ALIAS(kernel_name, kernel_since, name)

FUNCTION_GETTER(cuFuncGetName, cuKernelGetName, 12030, 12030, const char *, info->name);
FUNCTION_GETTER(cuFuncGetModule, cuKernelGetLibrary, 11000, 12050, CUmodule,
		(CUmodule)info->module);

ENTRY(cuKernelGetFunction, 12000, (CUfunction * function, CUfunction kernel))
{
	ENTER_FUNCTION(kernel);
	return ANSWER(function, kernel);
}

ENTRY(cuFuncGetParamInfo, 12040, (CUfunction function, size_t index, size_t *offset, size_t *size))
{
	ENTER_FUNCTION(function);
	if (index >= info->param_count)
		return CUDA_ERROR_INVALID_VALUE;
	(void)ANSWER(size, info->params[index].size);
	return ANSWER(offset, info->params[index].offset);
}
ENTRY_ALIAS(cuKernelGetParamInfo, 12040, cuFuncGetParamInfo);

ENTRY(cuFuncGetAttribute, 2020, (int *value, CUfunction_attribute attribute, CUfunction function))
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
	};

	return (size_t)attribute < COUNT(values) ? ANSWER(value, (int)values[attribute])
						 : CUDA_ERROR_INVALID_VALUE;
}
ENTRY_ALIAS(cuKernelGetAttribute, 12000, cuFuncGetAttribute);

ENTRY(cuFuncSetAttribute, 9000, (CUfunction function, CUfunction_attribute attribute, int value))
{
	ENTER_FUNCTION(function);
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
		return kernel_allow_dynamic_shared((struct kernel *)function, value);
	return attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
		       ? CUDA_SUCCESS
		       : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuKernelSetAttribute, 12000,
      (CUfunction_attribute attribute, int value, CUfunction kernel, CUdevice device))
{
	return device ? CUDA_ERROR_INVALID_DEVICE : cuFuncSetAttribute(kernel, attribute, value);
}

ENTRY(cuFuncLoad, 12040, (CUfunction function))
{
	ENTER_FUNCTION(function);
	return CUDA_SUCCESS;
}
ENTRY_ALIAS(cuFuncSetCacheConfig, 3000, cuFuncLoad);
ENTRY_ALIAS(cuKernelSetCacheConfig, 12000, cuFuncLoad);
ENTRY_ALIAS(cuFuncSetSharedMemConfig, 4020, cuFuncLoad);
ENTRY_ALIAS(cuFuncSetBlockShape, 2000, cuFuncLoad);

ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050,
      (int *blocks, CUfunction function, int threads, size_t dynamic_shared))
{
	ENTER_FUNCTION(function);
	size_t shared = info->static_shared + dynamic_shared, most = BLOCKS_PER_MULTIPROCESSOR;

	if (threads <= 0)
		return CUDA_ERROR_INVALID_VALUE;
	if ((size_t)(THREADS_PER_MULTIPROCESSOR / threads) < most)
		most = (size_t)(THREADS_PER_MULTIPROCESSOR / threads);
	if (shared && LIMIT_SHARED_OPT_IN / shared < most)
		most = LIMIT_SHARED_OPT_IN / shared;
	return ANSWER(blocks, (uint32_t)threads > info->max_threads ? 0 : (int)most);
}
ENTRY_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 7000,
	    cuOccupancyMaxActiveBlocksPerMultiprocessor);

ENTRY(cuOccupancyMaxPotentialBlockSize, 6050,
      (int *blocks, int *threads, CUfunction function, size_t (*shared_for)(int), size_t shared,
       int limit))
{
	int most = 0;
	CUresult result =
		cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);

	most = limit > 0 && limit < most ? limit : most;
	result = result ? result : ANSWER(threads, most);
	return result ? result
		      : cuOccupancyMaxActiveBlocksPerMultiprocessor(
				blocks, function, most, shared_for ? shared_for(most) : shared);
}
ENTRY_ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, 7000, cuOccupancyMaxPotentialBlockSize);
