/* build.h - what compiling one program gave. */
#ifndef KREPLAY_COMPILE_BUILD_H
#define KREPLAY_COMPILE_BUILD_H

#include "cuda/entry.h"

/* What the compiler is told that a source is called, unless it is a loose file. */
#define SOURCE_NAME "kernel.cu"

enum build_status {
	BUILD_OK,
	BUILD_FOREIGN, /* a language that kreplay does not compile */
	BUILD_REJECTED,
	BUILD_TIMED_OUT,
	BUILD_OVER_MEMORY,
	BUILD_CRASHED,
	BUILD_UNDONE, /* the time budget ran out first */
};

/* How far the compiler goes: through its front end, to PTX, or to machine code. */
enum build_depth { TO_CUBIN, TO_PTX, TO_SYNTAX };

struct build {
	struct digest key;
	const struct kernel *kernel; /* the first that asked for it */
	const struct trial *trial;   /* or NULL; see builder.h */
	enum build_depth depth;
	bool cacheable;
	struct digest cache_key;
	bool finished;
	double seconds; /* that the compiler took */
	enum build_status status;
	const char *trouble; /* unless it is OK: words to follow "it", as in "does not compile" */
	const char *log;     /* never NULL */
	struct span ptx, cubin;  /* either may be absent: PTX alone if no assembler was found */
	const char *unassembled; /* or NULL: why the assembler that was found gave no cubin */
	struct entries entries;
	struct strings expressions, lowered; /* name expressions, and the symbol of each */
};

/* Reads entries and resources out of the cubin, PTX and log. Fails on a damaged cubin. */
bool build_read_entries(struct build *build, struct arena *arena, struct error *error);

/* The entry that a kernel's name stands for. NULL if there is none, or no single one. */
const struct entry *build_entry(const struct build *build, const struct kernel *kernel);

/* Whether the name is one that NVRTC has to resolve, such as scale<float>. */
bool kernel_is_named_by_expression(const struct kernel *kernel);

/* Whether the kernel's name is sure to stand for its program's only entry, of that name. */
bool kernel_names_entry(const struct kernel *kernel, struct span name);

/* Whether a symbol is the function `name`, plain or mangled. */
bool symbol_has_name(const char *symbol, struct span name);

void build_release(struct build *build);

#endif
