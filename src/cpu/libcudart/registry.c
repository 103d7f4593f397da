/* registry.c - the fat binaries, kernels and variables that nvcc's generated code registers.
 *
 * crt/host_runtime.h declares these calls. PyTorch registers some 24,000 kernels as it is imported,
 * so nothing is loaded until it is used.
 */
#include "cpu/libcudart/runtime.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct symbol {
	const void *host; /* a kernel's stub, or a variable's shadow */
	const char *name;
	bool is_variable, is_managed; /* the latter's `host` is where the host keeps its address */
	CUfunction *functions;        /* once it is found: one for each device, or NULL */
	struct symbol *next;          /* among those found, or among the managed */
};

struct binary {
	struct binary *next;
	const void *image;
	void *symbols; /* a tsearch tree */
	struct symbol *found, *managed;
	CUmodule modules[CPU_MOST_DEVICES]; /* each device has variables of its own */
	cudaError_t failure;                /* of its load, which is tried once */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct binary *binaries; /* newest first, so an extension comes before its framework */

EXPORTED struct binary *__cudaRegisterFatBinary(const void *image);
EXPORTED void __cudaRegisterFatBinaryEnd(struct binary *binary);
EXPORTED void __cudaUnregisterFatBinary(struct binary *binary);
EXPORTED char __cudaInitModule(struct binary *binary);
/* Their further parameters say nothing that the fat binary does not. */
EXPORTED void __cudaRegisterFunction(struct binary *binary, const void *host, const void *device,
				     const char *name);
EXPORTED void __cudaRegisterVar(struct binary *binary, const void *host, const void *device,
				const char *name);
EXPORTED void __cudaRegisterManagedVar(struct binary *binary, void **host, const void *device,
				       const char *name);

static int host_order(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct symbol *)left)->host;
	uintptr_t b = (uintptr_t)((const struct symbol *)right)->host;

	return (a > b) - (a < b);
}

struct binary *__cudaRegisterFatBinary(const void *image)
{
	extern hook_register_fn kreplayRegister __attribute__((weak));
	struct binary *binary = malloc(sizeof *binary);

	if (kreplayRegister)
		kreplayRegister(image);
	if (!binary)
		abort(); /* the caller has no way to fail */
	pthread_mutex_lock(&lock);
	*binary = (struct binary){ .next = binaries, .image = image };
	binaries = binary;
	pthread_mutex_unlock(&lock);
	return binary;
}

static void add_symbol(struct binary *binary, struct symbol given)
{
	struct symbol *symbol = malloc(sizeof *symbol);

	if (!symbol)
		abort();
	*symbol = given;
	pthread_mutex_lock(&lock);
	struct symbol **added = tsearch(symbol, &binary->symbols, host_order);

	if (!added || *added != symbol) {
		free(symbol);
	} else if (symbol->is_managed) {
		symbol->next = binary->managed;
		binary->managed = symbol;
	}
	pthread_mutex_unlock(&lock);
}

void __cudaRegisterFunction(struct binary *binary, const void *host, const void *device,
			    const char *name)
{
	(void)device;
	add_symbol(binary, (struct symbol){ .host = host, .name = name });
}

void __cudaRegisterVar(struct binary *binary, const void *host, const void *device,
		       const char *name)
{
	(void)device;
	add_symbol(binary, (struct symbol){ .host = host, .name = name, .is_variable = true });
}

void __cudaRegisterManagedVar(struct binary *binary, void **host, const void *device,
			      const char *name)
{
	(void)device;
	add_symbol(binary,
		   (struct symbol){
			   .host = host, .name = name, .is_variable = true, .is_managed = true });
}

void __cudaRegisterFatBinaryEnd(struct binary *binary)
{
	(void)binary;
}

void __cudaUnregisterFatBinary(struct binary *binary)
{
	struct binary **link = &binaries;

	pthread_mutex_lock(&lock);
	while (*link != binary)
		link = &(*link)->next;
	*link = binary->next;
	pthread_mutex_unlock(&lock);
	for (int device = 0; device < CPU_MOST_DEVICES; device++)
		if (binary->modules[device])
			DRIVER(cuModuleUnload, binary->modules[device]);
	for (struct symbol *at = binary->found; at; at = at->next)
		free((void *)at->functions);
	tdestroy(binary->symbols, free);
	free(binary);
}

static struct symbol *find_symbol(const void *host, struct binary **owner)
{
	struct symbol key = { .host = host }, **found;

	for (*owner = binaries; *owner; *owner = (*owner)->next)
		if ((found = tfind(&key, &(*owner)->symbols, host_order)))
			return *found;
	return NULL;
}

/* A __managed__ variable is the same on all devices, so they share its module. */
static int device_for(const struct binary *binary)
{
	return binary->managed ? 0 : runtime_device();
}

static CUmodule *module_of(struct binary *binary)
{
	return &binary->modules[device_for(binary)];
}

static cudaError_t load(struct binary *binary, const struct symbol *wanted)
{
	if (!*module_of(binary) && !binary->failure)
		binary->failure = DRIVER(cuModuleLoadData, module_of(binary), binary->image);
	if (binary->failure == cudaErrorNoKernelImageForDevice)
		runtime_advise("the program needed %.400s, which was built without PTX",
			       wanted->name);
	return binary->failure;
}

/* The host is about to touch a __managed__ variable. */
char __cudaInitModule(struct binary *binary)
{
	cudaError_t result = runtime_enter();

	pthread_mutex_lock(&lock);
	for (const struct symbol *at = binary->managed; at && !result; at = at->next)
		result = load(binary, at)
				 ?: DRIVER(cuLibraryGetManaged, (CUdeviceptr *)at->host, NULL,
					   *module_of(binary), at->name);
	pthread_mutex_unlock(&lock);
	return !result;
}

static cudaError_t find_function(struct binary *binary, struct symbol *symbol)
{
	cudaError_t result = load(binary, symbol);

	if (result)
		return result;
	if (!symbol->functions) {
		if (!(symbol->functions = calloc(CPU_MOST_DEVICES, sizeof(CUfunction))))
			return cudaErrorMemoryAllocation;
		symbol->next = binary->found;
		binary->found = symbol;
	}
	CUfunction *function = &symbol->functions[device_for(binary)];

	return !*function && DRIVER(cuModuleGetFunction, function, *module_of(binary), symbol->name)
		       ? cudaErrorInvalidDeviceFunction
		       : cudaSuccess;
}

cudaError_t registry_function(const void *kernel, CUfunction *function)
{
	struct binary *binary;
	cudaError_t result = cudaErrorInvalidDeviceFunction;

	pthread_mutex_lock(&lock);
	struct symbol *symbol = find_symbol(kernel, &binary);

	if (symbol && !symbol->is_variable && !(result = find_function(binary, symbol)))
		*function = symbol->functions[device_for(binary)];
	pthread_mutex_unlock(&lock);
	if (!symbol && !DRIVER(cuKernelGetFunction, function, (CUkernel)kernel))
		return cudaSuccess;
	return result;
}

cudaError_t registry_variable(const void *host, CUdeviceptr *address, size_t *size)
{
	struct binary *binary;
	cudaError_t result = cudaErrorInvalidSymbol;

	pthread_mutex_lock(&lock);
	struct symbol *symbol = find_symbol(host, &binary);

	if (symbol && symbol->is_variable && !(result = load(binary, symbol)) &&
	    DRIVER(cuModuleGetGlobal_v2, address, size, *module_of(binary), symbol->name))
		result = cudaErrorInvalidSymbol;
	pthread_mutex_unlock(&lock);
	return result;
}

const void *registry_stub(CUfunction function)
{
	const void *stub = function;

	pthread_mutex_lock(&lock);
	for (const struct binary *binary = binaries; binary; binary = binary->next)
		for (const struct symbol *at = binary->found; at; at = at->next)
			for (int device = 0; device < CPU_MOST_DEVICES; device++)
				stub = at->functions[device] == function ? at->host : stub;
	pthread_mutex_unlock(&lock);
	return stub;
}

void registry_forget_modules(int device)
{
	pthread_mutex_lock(&lock);
	for (struct binary *binary = binaries; binary; binary = binary->next) {
		for (int i = 0; i < CPU_MOST_DEVICES; i++) {
			if (!binary->modules[i] || (i != device && !binary->managed))
				continue;
			DRIVER(cuModuleUnload, binary->modules[i]);
			binary->modules[i] = NULL;
			for (struct symbol *at = binary->found; at; at = at->next)
				at->functions[i] = NULL;
		}
	}
	pthread_mutex_unlock(&lock);
}
