/* formats.h - PTX's floating-point formats, through double, which holds all their values. */
#ifndef KREPLAY_CPU_OPS_FORMATS_H
#define KREPLAY_CPU_OPS_FORMATS_H

#include "cpu/run/form.h"

/* Exact. With `flush`, a subnormal number becomes a zero of its sign. A tf32 is read as an f32. */
double format_read(enum type type, uint64_t bits, bool flush);

/* Rounds once. Applies .ftz, .sat, .satfinite and .relu if `modifiers` has them. */
uint64_t format_write(enum type type, double value, enum rounding rounding, uint64_t modifiers);
/* The same for a 64-bit integer, which a double may not hold. */
uint64_t format_write_integer(enum type type, uint64_t value, bool is_signed,
			      enum rounding rounding, uint64_t modifiers);

/* a + b, rounded so that a later rounding to a narrower format is as if from the exact sum. */
double sum_for_narrowing(double a, double b);

#endif
