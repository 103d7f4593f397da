/* module.c - modules, their functions, and launching those. */
#include "cpu/driver/entry.h"

#include <string.h>

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	ENTER(NEED_CONTEXT);
	if (!module || !image)
		return CUDA_ERROR_INVALID_VALUE;
	struct module *loaded = NULL;
	CUresult result = module_load(image, &loaded);
	*module = (CUmodule)loaded;
	return result;
}

CUresult cuModuleUnload(CUmodule module)
{
	ENTER(NEED_CONTEXT);
	if (!module_is_loaded((struct module *)module))
		return CUDA_ERROR_INVALID_HANDLE;
	module_unload((struct module *)module);
	return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	ENTER(NEED_CONTEXT);
	if (!function || !name)
		return CUDA_ERROR_INVALID_VALUE;
	if (!module_is_loaded((struct module *)module))
		return CUDA_ERROR_INVALID_HANDLE;
	*function = (CUfunction)module_kernel((struct module *)module, name);
	return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
	ENTER(NEED_CONTEXT);
	uint64_t place, bytes;
	if (!name)
		return CUDA_ERROR_INVALID_VALUE;
	if (!module_is_loaded((struct module *)module))
		return CUDA_ERROR_INVALID_HANDLE;
	if (!module_global((struct module *)module, name, &place, &bytes))
		return CUDA_ERROR_NOT_FOUND;
	if (address)
		*address = place;
	if (size)
		*size = bytes;
	return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
	ENTER(NEED_CONTEXT);
	if (!kernel_is_loaded((struct kernel *)function))
		return CUDA_ERROR_INVALID_HANDLE;
	const struct kernel_info *info = kernel_describe((struct kernel *)function);
	const uint32_t values[] = {
		[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = info->max_threads,
		[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = info->static_shared,
		[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = info->const_bytes,
		[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = info->local_bytes,
		[CU_FUNC_ATTRIBUTE_PTX_VERSION] = info->target,
		[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = info->target,
		[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = info->max_dynamic_shared,
	};
	if (!value || (size_t)attribute >= sizeof(values) / sizeof(values[0]))
		return CUDA_ERROR_INVALID_VALUE;
	*value = (int)values[attribute];
	return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
	ENTER(NEED_CONTEXT);
	if (!kernel_is_loaded((struct kernel *)function))
		return CUDA_ERROR_INVALID_HANDLE;
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
		return kernel_allow_dynamic_shared((struct kernel *)function, value);
	return attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
		       ? CUDA_SUCCESS
		       : CUDA_ERROR_INVALID_VALUE;
}

static bool pack_params(const struct kernel_info *info, void **params, void **extra,
			uint8_t *packed)
{
	memset(packed, 0, info->param_bytes);
	for (uint32_t i = 0; params && i < info->param_count; i++) {
		if (!params[i])
			return false;
		memcpy(packed + info->params[i].offset, params[i], info->params[i].size);
	}
	if (!extra)
		return params || !info->param_count;
	const void *buffer = NULL;
	const size_t *size = NULL;
	for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
		if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
			buffer = extra[1];
		else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
			size = extra[1];
		else
			return false;
	}
	if (params || !buffer || !size || *size < info->param_bytes)
		return !params && !info->param_count;
	memcpy(packed, buffer, info->param_bytes);
	return true;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
			unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
			CUstream stream, void **params, void **extra)
{
	static uint8_t packed[LIMIT_PARAM_BYTES];
	(void)stream; /* every call has finished when it returns, which keeps any stream's order */
	ENTER(NEED_CONTEXT);
	struct kernel *kernel = (struct kernel *)function;
	if (!kernel_is_loaded(kernel))
		return CUDA_ERROR_INVALID_HANDLE;
	if (!pack_params(kernel_describe(kernel), params, extra, packed))
		return CUDA_ERROR_INVALID_VALUE;
	const struct launch launch = { { grid_x, grid_y, grid_z },
				       { block_x, block_y, block_z },
				       shared_bytes,
				       packed,
				       false };
	return kernel_launch(kernel, &launch);
}
