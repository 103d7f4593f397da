/* syntax.h - a PTX module as it was written: declarations and statements, with no meaning yet. */
#ifndef KREPLAY_PTX_SYNTAX_H
#define KREPLAY_PTX_SYNTAX_H

#include "base/arena.h"
#include "base/map.h"
#include "ptx/problem.h"
#include "ptx/types.h"

enum ptx_operand_kind { PTX_NAME, PTX_INTEGER, PTX_FLOAT32, PTX_FLOAT64, PTX_LIST };

struct ptx_operand {
	enum ptx_operand_kind kind;
	bool is_address;      /* in square brackets */
	bool negated;         /* after `!` */
	bool has_minus;       /* after `-`, which only vmad allows before a name */
	bool paired;          /* after `|` */
	uint8_t element_size; /* not 0 for name[...] */
	const char *name;
	const char *index;         /* the register in name[register + number], or NULL */
	uint64_t value;            /* a number's bits, or what is added to a name */
	struct ptx_operand *items; /* of a list; or what follows the handle in [handle, ...] */
	uint32_t item_count;
};

struct ptx_statement {
	const char *mnemonic; /* "ld.global.f32" */
	const char *guard;    /* the name after `@`, or NULL */
	bool guard_negated;
	uint32_t scope;
	uint32_t ptx_line, source_line;
	VEC(struct ptx_operand) operands;
};

/* An initialiser's element that holds an address, or one byte of it. */
struct ptx_relocation {
	const char *name;
	uint64_t addend, at;
	unsigned size, shift;
};

enum ptx_symbol_kind {
	PTX_REGISTER,
	PTX_VARIABLE,
	PTX_FUNCTION,
	PTX_LABEL,
	PTX_TARGETS,
	PTX_OPAQUE
};

struct ptx_symbol {
	enum ptx_symbol_kind kind;
	const char *name;
	enum type type;
	enum space space;
	bool is_extern;
	bool is_kernel_param, is_array;
	bool is_hidden;     /* a last parameter, which the driver makes from the others */
	bool address_taken; /* a function that is named outside a direct call */
	uint32_t count;     /* of registers declared as name<count>, or 0 */
	uint32_t elements;  /* of a register: 2 or 4 for a vector, whose elements are numbered */
	uint32_t ordinal;   /* of a parameter */
	uint64_t size, alignment;
	/* A register's number, a label's statement, or a variable's offset in its frame or among
	 * the kernel's parameters. For a global or a function, whoever loads the module stores
	 * its address here. */
	uint64_t place;
	VEC(uint8_t) initial; /* the leading bytes; the rest is zero */
	VEC(struct ptx_relocation) relocations;
	struct ptx_operand targets; /* of .branchtargets */
	struct ptx_function *function;
};

struct ptx_function {
	struct ptx_symbol *symbol;
	uint32_t index; /* in the module */
	bool is_kernel, has_body;
	bool has_vectors;           /* it declares a vector register */
	bool is_parsed;             /* else `statements` holds only the start of the body */
	struct problem *unreadable; /* why it cannot run, if the parser already knows */
	VEC(struct ptx_symbol *) params, results;
	VEC(struct ptx_statement) statements;
	VEC(uint32_t) scope_parents; /* scope 0 is the outermost */
	struct map names;            /* tagged by scope */
	uint32_t register_count;
	uint64_t param_bytes, frame_bytes, frame_alignment;
	uint32_t max_threads[3], required_threads[3]; /* zeros if not stated */
	uint32_t required_cluster[3], max_cluster;    /* likewise */
	struct span host_code;                        /* see PTX_HOST_CODE */
	uint32_t block_memory; /* global bytes for each block, where cuTile makes tensor maps */
	bool needs_cluster;
	bool counts_clusters; /* its launch gives the grid in clusters, not in blocks */
};

struct ptx_module {
	unsigned version, target; /* 85 for PTX 8.5; 80 for sm_80 */
	VEC(struct ptx_function *) functions;
	VEC(struct ptx_symbol *) variables; /* .global and .const, wherever they were declared */
	struct map names;
};

/* Everything is allocated from `arena`; the text is not needed afterwards. Returns NULL and
 * fills *problem if the module's outline cannot be read. A body that cannot be read spoils
 * only its own function. */
struct ptx_module *ptx_parse(struct arena *arena, const char *text, struct problem *problem);

/* Takes one entry, from its name on, off *rest, and gives it a module of its own. NULL if it is
 * only declared, or its parameters cannot be read. */
struct ptx_module *ptx_parse_entry(struct arena *arena, struct span *rest);

/* What a name means in a scope of a function (or in the module, if that is NULL); NULL if
 * nothing. For a register, *number tells which. */
struct ptx_symbol *ptx_lookup(const struct ptx_module *module, const struct ptx_function *function,
			      uint32_t scope, const char *name, uint32_t *number);

/* The bits of a number when it is used as `type`. */
uint64_t literal_bits(const struct ptx_operand *number, enum type type);

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) & -alignment;
}

#endif
