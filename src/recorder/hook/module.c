#include "recorder/hook/module.h"

#include <stdio.h>
#include <stdlib.h>

#include "recorder/hook/compiler.h"
#include "recorder/hook/driver.h"
#include "recorder/hook/linker.h"
#include "recorder/hook/runnable.h"
#include "recorder/hook/table.h"
#include "recorder/hook/unit.h"

enum { MAX_IMAGE = 64 << 20 };

struct module {
	uint64_t id;
	unsigned announced;
	bool unloaded, is_library;
	struct span image; /* the journal's copy; absent for a library's */
	struct span ptx;   /* a unit's */
	char *library;
	char options[512];
};

static handle_table modules, functions;

/* Libraries whose kernels are not the project's. Those that only bring them along may also load
 * the project's own, as PyTorch does for its jiterator. */
static const struct {
	const char *prefix;
	bool loads_only_its_own;
} vendors[] = {
	{ "libcublas", true },   { "libcudnn", true },    { "libcufft", true },
	{ "libcurand", true },   { "libcusolver", true }, { "libcusparse", true },
	{ "libcutensor", true }, { "libcudss", true },    { "libnccl", true },
	{ "libnpp", true },      { "libnvjpeg", true },   { "libnvshmem", true },
	{ "libtorch", false },
};

static const char *vendor_of(const void *image)
{
	const char *home = basename(interpose_file_of(image));
	const char *caller = basename(interpose_file_of(hook_caller));

	for (size_t i = 0; i < sizeof vendors / sizeof *vendors; i++)
		if (span_starts(span_of(home), vendors[i].prefix) ||
		    (vendors[i].loads_only_its_own &&
		     span_starts(span_of(caller), vendors[i].prefix)))
			return vendors[i].prefix;
	return NULL;
}

uint64_t module_announce(struct module *module)
{
	if (module && journal_is_news(&module->announced))
		unit_announce(module->id, MODULE_LOADED, module->image, module->ptx,
			      module->library, module->options);
	return module ? module->id : 0;
}

uint64_t function_announce(struct function *function)
{
	if (function && journal_is_news(&function->announced)) {
		uint64_t module = module_announce(function->module);

		event_begin(EVENT_FUNCTION);
		event_number(function->id);
		event_number(module);
		event_text(function->name);
		event_end();
	}
	return function ? function->id : 0;
}

struct jit_options {
	unsigned count;
	const int *keys;
	void **values;
};

static int loaded(void *real, int result, CUmodule *handle, const void *data, struct unit unit,
		  struct jit_options options)
{
	const char *library = result ? NULL : vendor_of(data);
	struct span image = result || library || !data ? (struct span){ 0 } : image_measure(data);

	if (unit.ptx.data)
		image = unit.cubin.data ? unit.cubin : unit.ptx;
	driver_enter(real);
	struct module *module = result ? NULL : journal_allocate(1, sizeof *module);

	if (module) {
		module->id = journal_new_id();
		module->ptx = unit.ptx;
		module->is_library = library;
		module->library = journal_strdup(image.size > MAX_IMAGE ? "a module of over 64 MiB"
									: library);
		const struct link *link = linker_origin_of(image);

		if (link)
			memcpy(module->options, link->options, sizeof link->options);
		if (image.size <= MAX_IMAGE)
			module->image = link ? link->ptx : journal_blob(image).bytes;
		linker_describe_options(module->options, sizeof module->options, options.count,
					options.keys, options.values);
		table_set(&modules, *handle, module);
		if (image.data)
			module_announce(module);
	} else {
		driver_explain_failure(NULL);
	}
	journal_unlock();
	return result;
}

/* NULL unless the CPU device is to be given PTX in place of the image. The caller frees it. */
static char *substitute(void *real, const void *data)
{
	driver_enter(real);
	char *ptx = driver.cpu_report && data ? runnable_ptx(image_measure(data)) : NULL;

	journal_unlock();
	return ptx;
}

static struct unit unit_of(const void *data)
{
	return unit_is_registered(data) && !vendor_of(data) ? unit_read(data) : (struct unit){ 0 };
}

#define HOOK_LOAD(name, options)                                                                   \
	HOOK(name)                                                                                 \
	{                                                                                          \
		const void *given = image;                                                         \
		struct unit unit = unit_of(given);                                                 \
		char *ptx = unit.ptx.data ? NULL : substitute(real, given);                        \
                                                                                                   \
		image = unit.ptx.data ?: ptx ?: given;                                             \
		int result = real(CALL_ARGS(name));                                                \
                                                                                                   \
		free(ptx);                                                                         \
		return loaded(real, result, module, given, unit, options);                         \
	}

/* To the CPU device a library is a module. */
#define HOOK_LOAD_FILE(name, options)                                                              \
	HOOK(name)                                                                                 \
	{                                                                                          \
		struct span file = path ? read_whole_file(path) : (struct span){ 0 };              \
		char *ptx = substitute(real, file.data);                                           \
		int result = ptx ? DRIVER(cuModuleLoadData, module, ptx) : real(CALL_ARGS(name));  \
                                                                                                   \
		loaded(real, result, module, file.data, (struct unit){ 0 }, options);              \
		free(ptx);                                                                         \
		free((void *)file.data);                                                           \
		return result;                                                                     \
	}

#define NO_OPTIONS ((struct jit_options){ 0 })
#define GIVEN_OPTIONS ((struct jit_options){ count, keys, values })

HOOK_LOAD(cuModuleLoadData, NO_OPTIONS)
HOOK_LOAD(cuModuleLoadFatBinary, NO_OPTIONS)
HOOK_LOAD(cuModuleLoadDataEx, GIVEN_OPTIONS)
HOOK_LOAD(cuLibraryLoadData, GIVEN_OPTIONS)
HOOK_LOAD_FILE(cuModuleLoad, NO_OPTIONS)
HOOK_LOAD_FILE(cuLibraryLoadFromFile, GIVEN_OPTIONS)

static void unload(CUmodule handle)
{
	struct module *module = table_set(&modules, handle, NULL);

	if (module)
		module->unloaded = true;
}

HOOK_BEFORE(cuModuleUnload, unload(module))
HOOK_BEFORE(cuLibraryUnload, unload(module))
HOOK_AFTER(cuLibraryGetModule, table_set(&modules, *module, table_get(&modules, library)))

static struct function *add_function(CUfunction handle, bool is_kernel, struct module *module,
				     const char *name)
{
	struct function *function = table_get(&functions, handle);

	if (function && module && function->module == module)
		return function;
	function = journal_allocate(1, sizeof *function);
	if (function)
		*function = (struct function){ .id = journal_new_id(),
					       .module = module,
					       .is_library = module && module->is_library,
					       .kernel = is_kernel ? handle : NULL,
					       .name = journal_strdup(name) };
	table_set(&functions, handle, function);
	return function;
}

/* A handle may also come from a call that enumerates them, or from NVIDIA's private interface. */
static struct function *function_of(CUfunction handle)
{
	struct function *function = table_get(&functions, handle);
	const char *name = "an unnamed kernel";
	CUmodule owner = NULL;

	if (function && !(function->module && function->module->unloaded))
		return function;
	bool is_kernel = !DRIVER_ANSWERS(cuFuncGetName, &name, handle);

	if (!is_kernel)
		DRIVER(cuFuncGetModule, &owner, handle);
	else if (DRIVER_ANSWERS(cuKernelGetName, &name, handle))
		DRIVER(cuKernelGetLibrary, &owner, handle);
	return add_function(handle, is_kernel, table_get(&modules, owner), name);
}

HOOK_AFTER(cuModuleGetFunction, add_function(*function, false, table_get(&modules, module), name))
HOOK_AFTER(cuLibraryGetKernel, add_function(*function, true, table_get(&modules, module), name))
HOOK_AFTER(cuKernelGetFunction, table_set(&functions, *function, function_of(kernel)))

static void set_attribute(struct function *function, int attribute, int value)
{
	if (function && attribute >= 0 && attribute < FUNCTION_ATTRIBUTES) {
		function->attributes[attribute] = value;
		function->attributes_set |= 1u << attribute;
	}
}

HOOK_AFTER(cuFuncSetAttribute, set_attribute(function_of(function), attribute, value))
HOOK_AFTER(cuKernelSetAttribute, set_attribute(function_of(function), attribute, value))

/* Drivers answer from CUDA 12.4 on. An older one looks as if there were no parameters. */
static int ask_driver_for_params(CUfunction handle, bool is_kernel, struct image_param *params)
{
	size_t offset, size;
	int count = 0;

	while (count < IMAGE_MAX_PARAMS &&
	       (is_kernel ? DRIVER_ANSWERS(cuKernelGetParamInfo, handle, (size_t)count, &offset,
					   &size)
			  : DRIVER_ANSWERS(cuFuncGetParamInfo, handle, (size_t)count, &offset,
					   &size)))
		params[count++] = (struct image_param){ (uint32_t)offset, (uint32_t)size };
	return count;
}

static int read_params(const struct function *function, struct image_param *params)
{
	struct span image = function->module->image;
	struct span member = image_extract(image, IMAGE_CUBIN, driver.arch, driver.zstd);

	if (!member.data && image_kind(image) == IMAGE_FATBIN)
		member = image_extract(image, IMAGE_PTX, driver.arch, driver.zstd);
	int count = image_params(member.data ? member : image, function->name, params);

	free((void *)member.data);
	return count;
}

struct function *function_for_launch(CUfunction handle)
{
	static struct image_param params[IMAGE_MAX_PARAMS];
	struct function *function = function_of(handle);

	if (!function || function->params_sought)
		return function;
	function->params_sought = true;
	function->param_count = -1;
	if (!function->is_library &&
	    (!function->module || !function->module->image.data || !function->name))
		return function;
	int count = ask_driver_for_params(handle, handle == function->kernel, params);

	if (!count && !function->is_library)
		count = read_params(function, params);
	if (count >= 0 && (function->params = journal_allocate((size_t)count, sizeof *params))) {
		memcpy(function->params, params, (size_t)count * sizeof *params);
		function->param_count = count;
	}
	return function;
}

struct module *module_of(void *handle)
{
	return table_get(&modules, handle);
}
