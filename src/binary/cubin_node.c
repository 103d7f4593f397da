/* cubin_node.c - reads a node of the graph as a symbol, a function or plain bytes. */
#include "binary/cubin_graph.h"

void graph_read_node(struct cubin_graph *graph, struct graph_node *node)
{
	struct node_reader reader = { .graph = graph, .node = node };
	size_t symbol = ((uintptr_t)node - (uintptr_t)graph->symbols) / sizeof *node;
	size_t section = ((uintptr_t)node - (uintptr_t)graph->sections) / sizeof *graph->sections;

	if (node->is_read)
		return;
	hasher_init(&reader.hasher);
	if (symbol < graph->elf->symbol_count)
		reader_add_symbol(&reader, symbol);
	else if (section_is_text(&graph->elf->sections[section]))
		reader_add_function(&reader, section);
	else
		reader_add_bytes(&reader, section, 0, graph->elf->sections[section].header.sh_size);
	node->digest = hasher_finish(&reader.hasher);
	node->is_read = true;
}
