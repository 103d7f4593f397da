/* entry.h - what the driver's entry points share.
 *
 * Every call has finished its work when it returns, which keeps the order of any stream.
 */
#ifndef KREPLAY_CPU_LIBCUDA_ENTRY_H
#define KREPLAY_CPU_LIBCUDA_ENTRY_H

#include "cpu/engine.h"
#include "cuda/cpu_hazards.h"
#include "cuda/operations.h"

EXPORTED cpu_report_fn kreplayCpuReport;
EXPORTED cpu_hazards_fn kreplayCpuHazards;
EXPORTED cpu_recover_fn kreplayCpuRecover;
EXPORTED cpu_coverage_fn kreplayCpuCoverage;
EXPORTED cpu_runtime_fn kreplayCpuNoteRuntime;
EXPORTED cpu_host_fn kreplayCpuHostAddress;

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct entry_row {
	const char *name;
	int since; /* the CUDA version from which cuGetProcAddress means this form of the call */
	void *function;
};

/* Starts the body of a call, which has the parameters of its row in cuda/calls.h. */
#define ENTRY(name)                                                                                \
	EXPORTED CUresult name(CALL_PARAMS(name));                                                 \
	FOR_VARIANT(CALL_SUFFIX(name), EXPORT_ALIAS, name)                                         \
	__attribute__((section("kreplay_entries"), used,                                           \
		       aligned(8))) static const struct entry_row name##_row = { #name,            \
										 CALL_SINCE(name), \
										 (void *)name };   \
	CUresult name(CALL_PARAMS(name))

/* A call whose body is one expression, after an ENTER of some kind or without one. */
#define ENTRY_AFTER(enter, name, ...)                                                              \
	ENTRY(name)                                                                                \
	{                                                                                          \
		enter;                                                                             \
		return __VA_ARGS__;                                                                \
	}
#define ENTRY_IS(name, ...) ENTRY_AFTER(, name, __VA_ARGS__)
/* A call that does what an earlier one of the file does, and ignores any further parameters. */
#define ENTRY_LIKE(name, target) ENTRY_IS(name, target(CALL_ARGS(target)))
#define ENTRY_NO_EFFECT(name, need) ENTRY_AFTER(ENTER(need), name, CUDA_SUCCESS)

enum need { NEED_NOTHING, NEED_INIT, NEED_CONTEXT };

/* Takes the driver's one lock, and returns why the call cannot go on, if so. */
CUresult driver_enter(enum need need);
void driver_leave(const CUresult *entered);

/* Holds the lock until the enclosing function returns. */
#define ENTER(need)                                                                                \
	const CUresult entered __attribute__((cleanup(driver_leave))) = driver_enter(need);        \
	if (entered)                                                                               \
	return entered

/* Stores an answer, as an expression with the call's result. */
#define ANSWER(out, value) ((out) ? (*(out) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

#define ENTER_DEVICE(device)                                                                       \
	ENTER(NEED_INIT);                                                                          \
	if (!device_exists(device))                                                                \
	return CUDA_ERROR_INVALID_DEVICE

/* device.c */
int device_multiprocessors(void);

/* peer_table.c */
bool device_exists(CUdevice device);
/* A bit for each device whose buffers the kernels of this one may use. */
uint32_t peers_reachable(CUdevice device);
void peers_toggle(CUdevice device, CUdevice peer);
/* After a reset: it has no peers, and is nobody's. */
void peers_forget(CUdevice device);

CUcontext context_current(void);
/* -1 if it is no context. */
CUdevice context_device(CUcontext context);
/* That of the current context, or 0 if there is none. */
CUdevice context_current_device(void);
/* The context that memory of a device is said to belong to. */
CUcontext context_of_device(CUdevice device);
/* Runs destructors, which may wait for other threads: call it without the lock. */
void user_objects_destroy_doomed(void);

/* unsupported.c. `name` has no _v2 or the like. */
CUresult refuse_call(void);
bool is_refused_call(const char *name);

/* handle.c: objects whose addresses are handles, so that a stale one is refused. */
enum handle_kind {
	HANDLE_CONTEXT,
	HANDLE_STREAM,
	HANDLE_EVENT,
	HANDLE_POOL,
	HANDLE_GRAPH,
	HANDLE_NODE,
	HANDLE_INSTANCE,
	HANDLE_USER_OBJECT,
	HANDLE_KINDS
};

#define ENTER_WITH(kind, handle)                                                                   \
	ENTER(NEED_INIT);                                                                          \
	if (!handle_is(kind, handle))                                                              \
	return CUDA_ERROR_INVALID_VALUE

/* Zeroed. NULL if memory ran out. */
void *handle_new(enum handle_kind kind, size_t size);
bool handle_is(enum handle_kind kind, const void *handle);
void handle_free(enum handle_kind kind, void *handle);

#endif
