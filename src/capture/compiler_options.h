/* compiler_options.h - lists of NVRTC options. */
#ifndef KREPLAY_CAPTURE_COMPILER_OPTIONS_H
#define KREPLAY_CAPTURE_COMPILER_OPTIONS_H

#include "base/alloc.h"
#include "base/arena.h"

enum valued_option { OPTION_ARCH, OPTION_INCLUDE_PATH, OPTION_PRE_INCLUDE };

/* Splits at blanks outside quotes, and drops the quotes. `text` may be NULL. */
void compiler_options_split(const char *text, struct arena *arena, struct strings *options);

/* The value of options[*at] if it is that option, however it is spelled; else NULL. Steps *at on
 * if the value is the next word. */
const char *compiler_option_value(const struct strings *options, size_t *at,
				  enum valued_option which);

/* "sm_90a" for "sm_90a" or "compute_90a". NULL if it is no CUDA architecture. */
const char *compiler_real_arch(struct arena *arena, const char *arch);

#endif
