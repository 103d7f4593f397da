/* runtime.h - what the entry points of our libcudart share.
 *
 * It implements the documented CUDA Runtime API over the Driver API, whose handles and error
 * numbers are the runtime's too. It is built once for each RUNTIME_VERSION, and serves only the CPU
 * device: every call has finished its work when it returns.
 */
#ifndef KREPLAY_CPU_LIBCUDART_RUNTIME_H
#define KREPLAY_CPU_LIBCUDART_RUNTIME_H

#include <stdbool.h>

#include "cpu/libcudart/types.h"
#include "cuda/call.h"
#include "cuda/cpu_device.h"

/* Each returns why a call cannot go on, if so. The second also makes a context current. */
cudaError_t runtime_start(void);
cudaError_t runtime_enter(void);
/* The thread's device: that of its context, or else the first. */
int runtime_device(void);
/* Finds a device's primary context; cudaErrorInvalidDevice if there is no such device. */
cudaError_t runtime_primary(int device, CUcontext *context);
/* Remembers a failure for cudaGetLastError, and names the call if it is not supported. */
cudaError_t runtime_leave(const char *call, cudaError_t result);
/* Passes on the result of a launch. If the kernel failed, the next call that waits fails too, as
 * on a GPU, unless the program asks for the last error first. */
cudaError_t runtime_launched(cudaError_t result);
cudaError_t runtime_waited(cudaError_t result);
/* Says something in the summary of the capture. */
__attribute__((format(printf, 1, 2))) void runtime_advise(const char *format, ...);

/* Defines an entry point whose result is an expression. `suffix` is PLAIN, PTDS or PTSZ. */
#define API_AFTER(prepare, name, suffix, parameters, result)                                       \
	EXPORTED cudaError_t name parameters;                                                      \
	cudaError_t name parameters                                                                \
	{                                                                                          \
		return runtime_leave(#name, prepare ?: (result));                                  \
	}                                                                                          \
	FOR_VARIANT(suffix, EXPORT_ALIAS, name)
#define API(...) API_AFTER(runtime_enter(), __VA_ARGS__)
#define API_WITHOUT_CONTEXT(...) API_AFTER(runtime_start(), __VA_ARGS__)

/* An entry point with the parameters of a driver call, which does its work. */
#define API_LIKE(name, call, result) API(name, CALL_SUFFIX(call), (CALL_PARAMS(call)), result)
#define FORWARD(name, call) API_LIKE(name, call, DRIVER(call, CALL_ARGS(call)))

#define SPREAD(...) __VA_ARGS__
#define ANSWER(out, value) ((out) ? (*(out) = (value), cudaSuccess) : cudaErrorInvalidValue)
#define ON_DEVICE(device, result) (DRIVER(cuDeviceGet, &(CUdevice){ 0 }, device) ?: (result))

/* registry.c. These load the fat binary at its first use on a device. `kernel` is a host stub or a
 * cudaKernel_t. */
cudaError_t registry_function(const void *kernel, CUfunction *function);
cudaError_t registry_variable(const void *host, CUdeviceptr *address, size_t *size);
/* The host stub of a function, or else the function itself. */
const void *registry_stub(CUfunction function);
/* Before the device is reset. */
void registry_forget_modules(int device);

/* copy.c */
cudaError_t copy_from_3d(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *params);
cudaError_t copy_from_1d(CUDA_MEMCPY3D *copy, void *to, const void *from, size_t size, int kind);

#endif
