/* builder.h - compiles each distinct program once, and only when asked.
 *
 * NVRTC is looked for, and workers start, when the first program needs them.
 */
#ifndef KREPLAY_COMPILE_BUILDER_H
#define KREPLAY_COMPILE_BUILDER_H

#include "compile/build.h"
#include "compile/settings.h"

struct builder;

/* With `as_recorded`, a kernel that carries what its producer built is not compiled again.
 * The settings and all kernels must outlive the builder. */
struct builder *builder_new(const struct replay_settings *settings, bool as_recorded);

/* The same for the candidates of tuning searches, which get --search-timeout. */
struct builder *builder_new_for_searches(const struct replay_settings *settings);

/* Whether two kernels are sure to give the same entry, without compiling either. */
bool builder_same_inputs(const struct builder *builder, const struct kernel *a,
			 const struct kernel *b);

void builder_want(struct builder *builder, const struct kernel *kernel);
/* These two accept NULL. */
void builder_want_schedule(struct builder *builder, const struct schedule *schedule);
bool builder_has_schedule(const struct builder *builder, const struct schedule *schedule);

/* A program that is compiled only to learn something about others. Its failure is no finding. */
struct trial {
	const struct kernel *program;
	enum build_depth depth;
	size_t kernel_count; /* that it stands for */
	/* May want more, and ask for more trials. */
	void (*done)(void *context, const struct build *build);
	void *context;
};

/* The trial must outlive the next builder_run(). */
void builder_try(struct builder *builder, const struct trial *trial);

/* Keep a shortcut's conclusion about two kernels in the cache, and get it back in a later run. */
void builder_store_conclusion(struct builder *builder, const struct kernel *const pair[SIDES],
			      struct span conclusion);
bool builder_load_conclusion(struct builder *builder, const struct kernel *const pair[SIDES],
			     struct arena *arena, struct span *conclusion);

enum build_order { IN_BEST_ORDER, IN_ORDER_WANTED };
/* Builds all that is wanted. A kernel that fails to is a result; no NVRTC, or a damaged cubin in a
 * capture, is an error. */
bool builder_run(struct builder *builder, enum build_order order, struct error *error);
/* NULL unless the kernel's program has been built. */
const struct build *builder_get(const struct builder *builder, const struct kernel *kernel);
/* NULL unless it has been built, and has the kernel's entry. */
const struct entry *builder_entry(const struct builder *builder, const struct kernel *kernel);

size_t builder_compile_count(const struct builder *builder);
/* "NVRTC 13.0"; NULL if it was never loaded. */
const char *builder_compiler(const struct builder *builder);

/* Accepts NULL. */
void builder_free(struct builder *builder);

#endif
