/* state.c - starting the driver, each thread's context, and its last error. */
#include "cpu/libcudart/runtime.h"

#include <dlfcn.h>
#include <pthread.h>

static cudaError_t start_result;
static _Thread_local cudaError_t last_error;
static cudaError_t unseen_failure; /* of a kernel */
static _Thread_local bool launch_failed;

static void start(void)
{
	void *library = dlopen("libcuda.so.1", RTLD_NOW);
	cpu_runtime_fn *note =
		library ? (cpu_runtime_fn *)dlsym(library, CPU_RUNTIME_SYMBOL) : NULL;

	if (library)
		driver_import(dlsym, library);
	if (note)
		note();
	start_result = library ? DRIVER(cuInit, 0) : cudaErrorInsufficientDriver;
}

cudaError_t runtime_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return start_result;
}

int runtime_device(void)
{
	CUdevice device = 0;

	DRIVER(cuCtxGetDevice, &device);
	return device;
}

cudaError_t runtime_primary(int device, CUcontext *context)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static CUcontext primaries[CPU_MOST_DEVICES];

	if (device < 0 || device >= CPU_MOST_DEVICES)
		return cudaErrorInvalidDevice;
	pthread_mutex_lock(&lock);
	cudaError_t result = primaries[device]
				     ? cudaSuccess
				     : DRIVER(cuDevicePrimaryCtxRetain, &primaries[device], device);

	*context = primaries[device];
	pthread_mutex_unlock(&lock);
	return result;
}

static cudaError_t use_primary(int device)
{
	CUcontext primary = NULL;

	return runtime_primary(device, &primary) ?: DRIVER(cuCtxSetCurrent, primary);
}

cudaError_t runtime_enter(void)
{
	CUcontext current = NULL;

	return runtime_start() ?: DRIVER(cuCtxGetCurrent, &current) ?: current ? 0 : use_primary(0);
}

cudaError_t runtime_leave(const char *call, cudaError_t result)
{
	/* Of a kernel that it cannot run, the device itself gives the cause. */
	if (result == cudaErrorNotSupported && !launch_failed)
		runtime_advise("the program called %s, which the CPU device does not support",
			       call);
	launch_failed = false;
	if (result && result != cudaErrorNotReady)
		last_error = result;
	return result;
}

cudaError_t runtime_launched(cudaError_t result)
{
	launch_failed = result >= cudaErrorIllegalAddress && result <= cudaErrorNotSupported &&
			result != cudaErrorLaunchOutOfResources;
	if (launch_failed)
		__atomic_store_n(&unseen_failure, result, __ATOMIC_RELAXED);
	return result;
}

cudaError_t runtime_waited(cudaError_t result)
{
	cudaError_t failure = __atomic_exchange_n(&unseen_failure, 0, __ATOMIC_RELAXED);

	launch_failed = failure;
	return failure ?: result;
}

EXPORTED cudaError_t cudaPeekAtLastError(void), cudaGetLastError(void);
EXPORTED const char *cudaGetErrorName(cudaError_t error), *cudaGetErrorString(cudaError_t error);

cudaError_t cudaPeekAtLastError(void)
{
	return last_error;
}

cudaError_t cudaGetLastError(void)
{
	cudaError_t error = last_error, seen = error;

	__atomic_compare_exchange_n(&unseen_failure, &seen, 0, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	last_error = cudaSuccess;
	return error;
}

static const char *describe(cudaError_t error, bool in_words)
{
#define ERROR_CASE(name, value, words)                                                             \
	case name:                                                                                 \
		return in_words ? words : #name;
	switch (error) {
		RUNTIME_ERRORS(ERROR_CASE)
	}
	return "unrecognized error code";
}

const char *cudaGetErrorName(cudaError_t error)
{
	return describe(error, false);
}

const char *cudaGetErrorString(cudaError_t error)
{
	return describe(error, true);
}

API_WITHOUT_CONTEXT(cudaSetDevice, PLAIN, (int device), use_primary(device))
