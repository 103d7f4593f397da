/* entry.h - what the driver's entry points share.
 *
 * Every call has finished its work when it returns, which keeps the order of any stream.
 */
#ifndef KREPLAY_CPU_LIBCUDA_ENTRY_H
#define KREPLAY_CPU_LIBCUDA_ENTRY_H

#include "cpu/engine.h"
#include "cuda/cuda_types.h"

#define EXPORTED __attribute__((visibility("default")))
#define EXPORT_CALL(name, parameters) EXPORTED name##_fn name;
CUDA_CALLS(EXPORT_CALL)
EXPORTED cpu_report_fn kreplayCpuReport;
EXPORTED cpu_recover_fn kreplayCpuRecover;

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct entry_row {
	const char *name;
	int since; /* the CUDA version from which cuGetProcAddress means this form of the call */
	void *function;
};

#define ENTRY_ROW(name, since)                                                                     \
	__attribute__((section("kreplay_entries"), used,                                           \
		       aligned(8))) static const struct entry_row name##_row = { #name, since,     \
										 (void *)name }

/* Starts the definition of an entry point. */
#define ENTRY(name, since, parameters)                                                             \
	EXPORTED CUresult name parameters;                                                         \
	ENTRY_ROW(name, since);                                                                    \
	CUresult name parameters

/* Another name for an entry point of the same file. */
#define ENTRY_ALIAS(name, since, target)                                                           \
	EXPORTED __typeof__(target) name __attribute__((alias(#target)));                          \
	ENTRY_ROW(name, since)

/* The same as ENTRY, with the variant for per-thread default streams: _ptds or _ptsz. */
#define ENTRY_TWIN(suffix, name, since, parameters)                                                \
	EXPORTED CUresult name##suffix parameters __attribute__((alias(#name)));                   \
	ENTRY(name, since, parameters)

/* An entry point that has nothing to do here but check the context. */
#define ENTRY_NO_EFFECT(name, since, need)                                                         \
	ENTRY(name, since, (void))                                                                 \
	{                                                                                          \
		ENTER(need);                                                                       \
		return CUDA_SUCCESS;                                                               \
	}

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

CUcontext context_current(void);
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
