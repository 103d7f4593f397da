/* dither_tensor.h - the part of dither.h that rewrites the products of tensor cores. */
#ifndef KREPLAY_PTX_DITHER_TENSOR_H
#define KREPLAY_PTX_DITHER_TENSOR_H

#include "base/strbuf.h"
#include "ptx/lexer.h"

#define SPAN_ARGS(span) (int)(span).size, (span).data

struct tensor_product {
	struct span guard, name;
	struct span sums, factors[2]; /* with their braces, if they have any */
	struct span next;             /* the operand after those */
	struct span rest;             /* from that to the semicolon, which is included */
	int bits;                     /* of a sum */
};

/* If the token is a product with float sums, reads that and leaves the lexer on its semicolon. */
bool tensor_product_read(struct lexer *lexer, struct span guard, struct tensor_product *product);

/* Whether a module cuts floats to TF32 itself, and so may add the remainders back. */
bool tensor_module_makes_tf32(struct span ptx);

/* Writes what stands for the product. `odd` seeds the choices. */
void tensor_product_dither(const struct tensor_product *product, bool module_makes_tf32,
			   uint64_t odd, struct strbuf *out);

#endif
