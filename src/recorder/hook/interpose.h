/* interpose.h - how a call reaches the hook, and goes on to the real library.
 *
 * A program may link a function, look it up with dlsym or dlvsym, or ask cuGetProcAddress. The
 * first finds an exported wrapper. The others are handed a thunk that is bound to the very pointer
 * that the lookup gave, so two copies of NVRTC and the per-thread-stream variants stay apart.
 */
#ifndef KREPLAY_RECORDER_HOOK_INTERPOSE_H
#define KREPLAY_RECORDER_HOOK_INTERPOSE_H

#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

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

#define HOOK_SPREAD(...) __VA_ARGS__

#define HOOK_FORWARD(name, target, args)                                                           \
	name##_real *real = target;                                                                \
                                                                                                   \
	if (!real)                                                                                 \
		return HOOK_NO_LIBRARY;                                                            \
	hook_caller = __builtin_return_address(0);                                                 \
	return hook_is_active() ? on_##name(real, HOOK_SPREAD args) : real args

#define HOOK_THUNK(name, index, params, args)                                                      \
	static int name##_thunk##index params                                                      \
	{                                                                                          \
		HOOK_FORWARD(name, name##_targets[index], args);                                   \
	}

#define HOOK_EXPORT(name, symbol, params, args)                                                    \
	EXPORTED int symbol params;                                                                \
	int symbol params                                                                          \
	{                                                                                          \
		static void *next;                                                                 \
		HOOK_FORWARD(name, interpose_next(#symbol, &next), args);                          \
	}

#define HOOK_HANDLER(name, params) static int on_##name(name##_real *real, HOOK_SPREAD params)

#define HOOK_DECLARE(name, since, params, args)                                                    \
	typedef int name##_real params;                                                            \
	HOOK_HANDLER(name, params);                                                                \
	static void *name##_targets[HOOK_THUNKS];                                                  \
	HOOK_THUNK(name, 0, params, args)                                                          \
	HOOK_THUNK(name, 1, params, args)                                                          \
	HOOK_THUNK(name, 2, params, args)                                                          \
	HOOK_THUNK(name, 3, params, args)                                                          \
	HOOK_THUNK(name, 4, params, args)                                                          \
	HOOK_THUNK(name, 5, params, args)                                                          \
	static const struct hook name##_hook = { #name,                                            \
						 since,                                            \
						 { name##_thunk0, name##_thunk1, name##_thunk2,    \
						   name##_thunk3, name##_thunk4, name##_thunk5 },  \
						 name##_targets };                                 \
	__attribute__((section("kreplay_hooks"), used)) static const struct hook *name##_row =     \
		&name##_hook;                                                                      \
	HOOK_EXPORT(name, name, params, args)

/* Each starts a function with `params`, and with `real`, the call that it stands in for.
 * HOOK_PTDS and HOOK_PTSZ also export the variant for per-thread default streams. */
#define HOOK(name, since, params, args)                                                            \
	HOOK_DECLARE(name, since, params, args) HOOK_HANDLER(name, params)
#define HOOK_PTDS(name, since, params, args)                                                       \
	HOOK_DECLARE(name, since, params, args)                                                    \
	HOOK_EXPORT(name, name##_ptds, params, args) HOOK_HANDLER(name, params)
#define HOOK_PTSZ(name, since, params, args)                                                       \
	HOOK_DECLARE(name, since, params, args)                                                    \
	HOOK_EXPORT(name, name##_ptsz, params, args) HOOK_HANDLER(name, params)

/* CUDA_ERROR_NOT_INITIALIZED; to NVRTC it is an error too. */
enum { HOOK_NO_LIBRARY = 3 };

#endif
