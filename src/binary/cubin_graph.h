/* cubin_graph.h - a cubin's functions and data, and which of them refers to which.
 *
 * A node's digest covers its own bytes with every address taken out, and its edges stand for those
 * addresses, in order. So neither changes when the linker puts something in another place.
 */
#ifndef KREPLAY_BINARY_CUBIN_GRAPH_H
#define KREPLAY_BINARY_CUBIN_GRAPH_H

#include "binary/elf.h"
#include "binary/sass_survey.h"
#include "binary/summary.h"

struct relocation {
	uint64_t offset, type, symbol;
	int64_t addend;
};

struct function_facts {
	uint64_t instructions, attributes; /* as in a summary */
	const struct survey *survey;
	struct constant_window window;
};

/* A symbol, or a whole section. A function is the section that holds its code. */
struct graph_node {
	bool is_read;
	struct digest digest;
	VEC(struct graph_node *) edges;
	struct cubin_variable *variable; /* these three may be NULL */
	const char *extern_name;
	struct function_facts *function;
	size_t walk, rank; /* the last walk that reached it, and as which of its nodes */
};

struct graph_section {
	struct graph_node node;
	VEC(struct relocation) relocations; /* that apply to it, by offset */
	VEC(size_t) owned;                  /* a function's constant banks, memory and attributes */
	bool calls_by_pointer;
};

struct graph_nodes {
	struct graph_node **items;
	size_t count, capacity;
};

struct cubin_graph {
	const struct elf *elf;
	struct arena *arena;
	unsigned arch;
	struct graph_section *sections;
	struct graph_node *symbols;
	size_t constants, addresses;      /* the sections of banks 3 and 4, or 0 */
	struct graph_nodes in_bank;       /* the variables of bank 3, by offset */
	bool bank_is_named;               /* they cover all of it but zeros */
	struct graph_nodes pointed_to;    /* functions whose address is taken */
	struct graph_nodes shared_by_all; /* data of a sort that is not understood */
	struct cubin_variables *variables;
	struct surveys *surveys; /* set before a node is read */
};

/* The variables live in `lasting`, and the rest in `arena`. */
void graph_init(struct cubin_graph *graph, const struct elf *elf, struct arena *arena,
		struct arena *lasting);
/* Sets the node's digest and edges, unless that has been done. */
void graph_read_node(struct cubin_graph *graph, struct graph_node *node);

bool section_is_text(const struct elf_section *section);

/* The rest is for the files that read nodes. */
struct node_reader {
	struct cubin_graph *graph;
	struct graph_node *node;
	struct hasher hasher;
	bool asserts; /* the node is a function with an assert */
};

void reader_add_edge(struct node_reader *reader, struct graph_node *target);
/* Hashes some bytes of a section, and adds an edge for each address among them. */
void reader_add_bytes(struct node_reader *reader, size_t section, uint64_t offset, uint64_t size);
void reader_add_relocations(struct node_reader *reader, size_t section, uint64_t offset,
			    uint64_t size);
void reader_add_symbol(struct node_reader *reader, size_t index);
void reader_add_function(struct node_reader *reader, size_t text);

#endif
