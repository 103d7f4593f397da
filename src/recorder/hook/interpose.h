/* interpose.h - how a call reaches the hook, and goes on to the real library.
 *
 * A program may link a function, look it up with dlsym or dlvsym, or ask cuGetProcAddress. The
 * first finds an exported wrapper. The others are handed a thunk that is bound to the very pointer
 * that the lookup gave, so two copies of NVRTC and the per-thread-stream variants stay apart.
 */
#ifndef KREPLAY_RECORDER_HOOK_INTERPOSE_H
#define KREPLAY_RECORDER_HOOK_INTERPOSE_H

#include <stdbool.h>

#include "cuda/call.h"

enum { HOOK_THUNKS = 6 };

struct hook {
	const char *name;
	int since; /* the CUDA version from which cuGetProcAddress means this form of the call */
	void *thunks[HOOK_THUNKS];
	void **targets; /* what each thunk calls */
};

/* The function that the loader would have bound without the hook, or NULL. Caches it in *cache. */
void *interpose_next(const char *name, void **cache);
/* The same from the C library, without the search for a library that dlopen keeps private. */
void *interpose_libc(const char *name, void **cache);
/* A function of the library that holds `neighbour`, or NULL. */
void *interpose_beside(void *neighbour, const char *name);
/* The path of the loaded file that holds an address, or "". */
const char *interpose_file_of(const void *address);

/* What a lookup of `base_name` by cuGetProcAddress should return in place of `real`. */
void *interpose_by_version(const char *base_name, int version, void *real);

/* Where the present call came from. */
extern __thread const void *hook_caller;

bool hook_is_active(void);

#define HOOK_FORWARD(name, target)                                                                 \
	hook_caller = __builtin_return_address(0); /* which finding `target` may need */           \
	int (*real)(CALL_TYPES(name)) = target;                                                    \
                                                                                                   \
	if (!real)                                                                                 \
		return HOOK_NO_LIBRARY;                                                            \
	return hook_is_active() ? on_##name(real CALL_MORE_ARGS(name)) : real(CALL_ARGS(name))

#define HOOK_THUNK(name, index)                                                                    \
	static int name##_thunk##index(CALL_PARAMS(name))                                          \
	{                                                                                          \
		HOOK_FORWARD(name, name##_targets[index]);                                         \
	}

#define HOOK_EXPORT(name, symbol)                                                                  \
	EXPORTED int symbol(CALL_PARAMS(name));                                                    \
	int symbol(CALL_PARAMS(name))                                                              \
	{                                                                                          \
		static void *next;                                                                 \
		HOOK_FORWARD(name, interpose_next(#symbol, &next));                                \
	}

#define HOOK_HANDLER(name)                                                                         \
	static int on_##name(int (*real)(CALL_TYPES(name)) CALL_MORE_PARAMS(name))

/* Starts a function with the parameters of the call's row, as in cuda/calls.h, and with `real`,
 * the call that it stands in for. */
#define HOOK(name)                                                                                 \
	HOOK_HANDLER(name);                                                                        \
	static void *name##_targets[HOOK_THUNKS];                                                  \
	HOOK_THUNK(name, 0)                                                                        \
	HOOK_THUNK(name, 1)                                                                        \
	HOOK_THUNK(name, 2)                                                                        \
	HOOK_THUNK(name, 3)                                                                        \
	HOOK_THUNK(name, 4)                                                                        \
	HOOK_THUNK(name, 5)                                                                        \
	static const struct hook name##_hook = { #name,                                            \
						 CALL_SINCE(name),                                 \
						 { name##_thunk0, name##_thunk1, name##_thunk2,    \
						   name##_thunk3, name##_thunk4, name##_thunk5 },  \
						 name##_targets };                                 \
	__attribute__((section("kreplay_hooks"), used)) static const struct hook *name##_row =     \
		&name##_hook;                                                                      \
	HOOK_EXPORT(name, name)                                                                    \
	FOR_VARIANT(CALL_SUFFIX(name), HOOK_EXPORT, name)                                          \
	HOOK_HANDLER(name)

/* A hook whose result is an expression, which may use `result`, that of the real call. */
#define HOOK_RETURN(name, ...)                                                                     \
	HOOK(name)                                                                                 \
	{                                                                                          \
		int result = real(CALL_ARGS(name));                                                \
                                                                                                   \
		return __VA_ARGS__;                                                                \
	}

/* A hook that runs a statement, with the journal's lock, before the real call. */
#define HOOK_BEFORE(name, ...)                                                                     \
	HOOK(name)                                                                                 \
	{                                                                                          \
		journal_lock();                                                                    \
		__VA_ARGS__;                                                                       \
		journal_unlock();                                                                  \
		return real(CALL_ARGS(name));                                                      \
	}

/* CUDA_ERROR_NOT_INITIALIZED; to NVRTC it is an error too. */
enum { HOOK_NO_LIBRARY = 3 };

#endif
