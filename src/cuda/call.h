/* call.h - what derives from a row of cuda/calls.h, and how a part calls the driver. */
#ifndef KREPLAY_CUDA_CALL_H
#define KREPLAY_CUDA_CALL_H

#include "cuda/calls.h"
#include "cuda/cuda_types.h"

#define EXPORTED __attribute__((visibility("default")))

#define CALL_SINCE(name) ROW_APPLY(ROW_SINCE, CALL_##name)
#define CALL_SUFFIX(name) ROW_APPLY(ROW_SUFFIX, CALL_##name)
#define CALL_TYPES(name) ROW_APPLY(ROW_LIST, TYPE_FIRST, CALL_##name)
/* The MORE forms start with a comma, unless there are no parameters. */
#define CALL_PARAMS(name) ROW_APPLY(ROW_LIST, PARAM_FIRST, CALL_##name)
#define CALL_MORE_PARAMS(name) ROW_APPLY(ROW_LIST, PARAM_ODD, CALL_##name)
#define CALL_ARGS(name) ROW_APPLY(ROW_LIST, ARG_FIRST, CALL_##name)
#define CALL_MORE_ARGS(name) ROW_APPLY(ROW_LIST, ARG_ODD, CALL_##name)

/* Expands to EMIT(name, name_ptds) or EMIT(name, name_ptsz), or for PLAIN to nothing. */
#define FOR_VARIANT(suffix, EMIT, name) ROW_PASTE(VARIANT_, suffix)(EMIT, name)
#define VARIANT_PLAIN(EMIT, name)
#define VARIANT_PTDS(EMIT, name) EMIT(name, name##_ptds)
#define VARIANT_PTSZ(EMIT, name) EMIT(name, name##_ptsz)
#define EXPORT_ALIAS(name, other) EXPORTED __typeof__(name) other __attribute__((alias(#name)));

/* Two macros take turns along a sequence, and END is pasted to the one that is left over. */
#define ROW_APPLY(macro, ...) macro(__VA_ARGS__)
#define ROW_PASTE(left, right) left##right
#define ROW_SINCE(since, suffix, sequence) since
#define ROW_SUFFIX(since, suffix, sequence) suffix
#define ROW_LIST(start, since, suffix, sequence) SEQUENCE(start sequence)
#define SEQUENCE(...) SEQUENCE_END(__VA_ARGS__)
#define SEQUENCE_END(...) __VA_ARGS__##_END
#define PARAM_FIRST(type, name) type name __attribute__((unused)) PARAM_ODD
#define PARAM_ODD(type, name) , type name __attribute__((unused)) PARAM_EVEN
#define PARAM_EVEN(type, name) , type name __attribute__((unused)) PARAM_ODD
#define PARAM_FIRST_END void
#define PARAM_ODD_END
#define PARAM_EVEN_END
#define TYPE_FIRST(type, name) type TYPE_ODD
#define TYPE_ODD(type, name) , type TYPE_EVEN
#define TYPE_EVEN(type, name) , type TYPE_ODD
#define TYPE_FIRST_END void
#define TYPE_ODD_END
#define TYPE_EVEN_END
#define ARG_FIRST(type, name) name ARG_ODD
#define ARG_ODD(type, name) , name ARG_EVEN
#define ARG_EVEN(type, name) , name ARG_ODD
#define ARG_FIRST_END
#define ARG_ODD_END
#define ARG_EVEN_END

struct driver_import {
	const char *name;
	void *target;
};

/* Stands in for any call: in the C calling conventions the caller clears up the arguments. */
static inline int call_not_supported(void)
{
	return CUDA_ERROR_NOT_SUPPORTED;
}

/* Calls the driver that driver_import() was given. Each use adds itself to a linker section, so no
 * part lists its calls. One that the driver lacks gives CUDA_ERROR_NOT_SUPPORTED. */
#define DRIVER(name, ...)                                                                          \
	({                                                                                         \
		__attribute__((section("kreplay_imports"), used,                                   \
			       aligned(8))) static struct driver_import import = {                 \
			#name, (void *)call_not_supported                                          \
		};                                                                                 \
		(int (*)(CALL_TYPES(name))) __atomic_load_n(&import.target, __ATOMIC_RELAXED);     \
	})(__VA_ARGS__)

static inline void driver_import(void *(*find)(void *library, const char *name), void *library)
{
	extern __attribute__((visibility("hidden"))) struct driver_import __start_kreplay_imports[],
		__stop_kreplay_imports[];

	for (struct driver_import *at = __start_kreplay_imports; at < __stop_kreplay_imports; at++)
		__atomic_store_n(&at->target, find(library, at->name) ?: (void *)call_not_supported,
				 __ATOMIC_RELAXED);
}

#endif
