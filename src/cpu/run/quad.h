/* quad.h - the vectors that all processors have, and how to rearrange them. */
#ifndef KREPLAY_CPU_RUN_QUAD_H
#define KREPLAY_CPU_RUN_QUAD_H

#include <stdint.h>

/* The elements of a and then b, picked by constant indexes. */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){ __VA_ARGS__ })
#endif

/* A loop with a small constant count. */
#define FOR_UNROLLED _Pragma("GCC unroll 16") for

/* Sixteen bytes, which every processor moves at once. */
typedef uint32_t quad __attribute__((vector_size(16)));

#endif
