/* shuffles.h - rearranging the elements of the compiler's vectors of integers. */
#ifndef KREPLAY_CPU_OPS_SHUFFLES_H
#define KREPLAY_CPU_OPS_SHUFFLES_H

#include <stdint.h>

/* The elements of a and then b, picked by constant indexes. */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){ __VA_ARGS__ })
#endif

/* Precedes a loop with a small constant count. */
#define UNROLLED _Pragma("GCC unroll 16")

/* Sixteen bytes, which every processor moves at once. */
typedef uint32_t quad __attribute__((vector_size(16)));

#endif
