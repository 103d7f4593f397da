/* dependencies.h - whether launches that changed places depend on each other.
 *
 * Two do if they share a buffer, or a module's variables, that either may write.
 */
#ifndef KREPLAY_COMPARE_GRAPH_DEPENDENCIES_H
#define KREPLAY_COMPARE_GRAPH_DEPENDENCIES_H

#include "compare/graph/pairing.h"

struct builder;

/* Asks for the kernels whose PTX could prove a change of places harmless. */
void dependencies_want(const struct pairing *pairing, struct builder *builder);

struct inversion {
	size_t first, second;        /* ops of head, which base had the other way round */
	const struct buffer *buffer; /* of head; NULL for a module's variables */
};

/* Finds dependent ops that changed places, if there are any. */
bool dependencies_find_inversion(const struct pairing *pairing, const struct builder *builder,
				 struct inversion *inversion);

#endif
