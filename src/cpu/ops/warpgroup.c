/* warpgroup.c - what surrounds the arithmetic of wgmma: descriptors, groups, fences and waits.
 *
 * A GPU lets one thread's wait speak for its whole warpgroup, and CUTLASS relies on that. So the
 * four warps meet at each wgmma and each wait (see run/barriers.c), and the last runs it for all.
 */
#include "cpu/ops/warpgroup.h"

#include "cpu/ops/row.h"
#include "cpu/run/access.h"
#include "cpu/run/async_proxy.h"
#include "cpu/run/hazards.h"
#include "cpu/run/pending.h"
#include "cpu/run/tensor_map.h"

#include <string.h>

enum { MOST_PENDING_PRODUCTS = 4096, PIECES_OF_A = PRODUCT_ROWS * DEPTH_BYTES / PIECE_BYTES };
enum { BAND_PIECES = 8 * DEPTH_BYTES / PIECE_BYTES, A_REGISTERS = 4 };

/* Counted from the operand after A. When A is in registers, B's is the only transposition. */
enum { B_DESCRIPTOR, SCALES_D, SCALES_A, SCALES_B, FIRST_TRANSPOSITION };

static struct warp *const *warpgroup_of(const struct warp *warp)
{
	return &warp->block->warps[warp->index - warp->index % WARPGROUP_WARPS];
}

static struct pending_warpgroup *pending_of_warpgroup(const struct warp *warp)
{
	return &pending_of(warp->block)->warpgroups[warp->index / WARPGROUP_WARPS];
}

/* See decode/accumulators.c. */
static uint64_t accumulator_of(const struct instruction *ins)
{
	return (uint64_t)ins->offset[0];
}

static uint64_t common_value(struct warp *warp, const struct instruction *ins,
			     const struct operand *operand)
{
	uint64_t value = operand_get(warp, operand, 0);
	for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
		if (operand_get(warpgroup_of(warp)[i], operand, LANES - 1) != value)
			fault(warpgroup_of(warp)[i], ins, LANES - 1, CUDA_ERROR_ILLEGAL_INSTRUCTION,
			      "the threads of a warpgroup give a wgmma different operands");
	return value;
}

/* A descriptor's addresses and distances are 14 bits that count pieces. */
static uint32_t descriptor_bytes(uint64_t descriptor, unsigned first_bit)
{
	return (uint32_t)(descriptor >> first_bit & low_bits(14)) * PIECE_BYTES;
}

static const struct shared_region *region_at(struct warp *warp, const struct instruction *ins,
					     uint32_t short_address)
{
	const struct block *block = warp->block;
	for (uint32_t i = 0; i < block->program->shared.count; i++)
		if (short_address - (block->regions[i].address & low_bits(SHARED_SHORT_BITS)) <
		    block->regions[i].size)
			return &block->regions[i];
	fault(warp, ins, 0, CUDA_ERROR_ILLEGAL_ADDRESS,
	      "out-of-bounds read: the descriptor of a wgmma points at no shared variable");
}

/* Where each piece of a band lies from the band's start, and how far apart the bands lie. These
 * are the canonical layouts of the PTX manual. */
struct layout {
	uint32_t in_band[BAND_PIECES];
	uint32_t bands_in_row, row_stride; /* transposed bands lie side by side under a swizzle */
};

static struct layout layout_of(uint64_t descriptor, unsigned swizzle, bool is_transposed)
{
	uint32_t leading = descriptor_bytes(descriptor, 16),
		 stride = descriptor_bytes(descriptor, 32);
	uint32_t second_half = !swizzle ? leading : is_transposed ? stride : PIECE_BYTES;
	bool shares_rows = swizzle && is_transposed;
	struct layout layout = { .bands_in_row = shares_rows ? 1u << swizzle : 1,
				 .row_stride = shares_rows ? leading : stride };
	for (unsigned i = 0; i < BAND_PIECES; i++)
		layout.in_band[i] = (is_transposed ? i % 8 : i / 2) * (PIECE_BYTES << swizzle) +
				    (is_transposed ? i / 8 : i % 2) * second_half;
	return layout;
}

/* Also gives each piece's offset in the block's shared memory. */
static void fetch_shared(struct warp *warp, const struct instruction *ins, uint64_t descriptor,
			 unsigned bands, struct factor *factor, uint32_t *pieces)
{
	unsigned swizzle = (unsigned)(4 - (descriptor >> 62)) % 4;
	const struct layout layout = layout_of(descriptor, swizzle, factor->is_transposed);
	const struct shared_region *region = region_at(warp, ins, descriptor_bytes(descriptor, 0));
	/* The swizzle repeats from this many lines of 128 bytes past an aligned address. */
	uint32_t skew = (uint32_t)(descriptor >> 49 & 7) * 128;
	uint32_t start = descriptor_bytes(descriptor, 0) - skew,
		 base = (region->address & (uint32_t)low_bits(SHARED_SHORT_BITS)) - skew;
	const uint8_t *shared = warp->block->shared;
	const uint32_t first = region->start, size = region->size;
	for (unsigned band = 0, count = 0; band < bands; band++) {
		uint32_t corner = start + band / layout.bands_in_row * layout.row_stride +
				  band % layout.bands_in_row * PIECE_BYTES;
		for (unsigned i = 0; i < BAND_PIECES; i++, count++) {
			uint32_t offset = swizzled(corner + layout.in_band[i], swizzle) - base;
			if (UNLIKELY((uint64_t)offset + PIECE_BYTES > size))
				fault(warp, ins, 0, CUDA_ERROR_ILLEGAL_ADDRESS,
				      "out-of-bounds read of a matrix at offset %d of the shared variable `%.200s` of %u bytes",
				      (int32_t)offset,
				      warp->block->program->shared
					      .items[region - warp->block->regions]
					      .symbol->name,
				      size);
			pieces[count] = first + offset;
			memcpy(factor->bytes + count * PIECE_BYTES, shared + first + offset,
			       PIECE_BYTES);
		}
	}
}

/* Each register holds one piece of each of eight rows, as for mma. */
static void fetch_registers(struct warp *const *warps, const struct operand *registers,
			    struct factor *factor)
{
	for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
		for (unsigned r = 0; r < A_REGISTERS; r++)
			for (unsigned row = 0; row < 8; row++)
				memcpy(factor->bytes + (16 * i + r % 2 * 8 + row) * DEPTH_BYTES +
					       r / 2 * PIECE_BYTES,
				       slot_at(warps[i], registers[r].slot) + 4 * row, PIECE_BYTES);
}

static void check_fenced(struct warp *warp, const struct instruction *ins)
{
	const struct pending_warp *state = pending_of_warp(warp);
	const struct hazard hazard = { .kind = HAZARD_IN_FLIGHT, .site = site_of(ins) };
	if (warp->block->hazards && (!state->has_fenced || state->unfenced & accumulator_of(ins)) &&
	    !hazard_is_known(warp->block, &hazard))
		hazard_report(
			warp, &hazard,
			"a wgmma takes registers that other instructions have used: a wgmma.fence is missing");
}

/* Each warp answers for its own rows of A and for every fourth piece of B. */
static void leave_pending(struct warp *warp, const struct instruction *ins, const uint32_t *pieces,
			  size_t of_a, size_t of_b)
{
	struct pending_warpgroup *pending = pending_of_warpgroup(warp);
	if (pending->products.count == MOST_PENDING_PRODUCTS)
		fault(warp, ins, 0, CUDA_ERROR_NOT_SUPPORTED,
		      "the CPU device holds at most %d wgmma that nothing has waited for",
		      MOST_PENDING_PRODUCTS);
	for (size_t i = 0, own = of_a / WARPGROUP_WARPS; i < WARPGROUP_WARPS; i++) {
		struct warp *member = warpgroup_of(warp)[i];
		check_fenced(member, ins);
		hazards_sync_warp(member);
		async_proxy_begin_reads(member, ins, pieces + i * own, own, 1);
		async_proxy_begin_reads(member, ins, pieces + of_a + i, of_b - i, WARPGROUP_WARPS);
	}
	VEC_PUSH(pending->products,
		 (struct pending_product){ ins, pending_of_warp(warp)->product_groups,
					   (uint32_t)(of_a + of_b) });
	size_t count = pending->pieces.count + of_a + of_b;
	if (count > pending->pieces.capacity)
		pending->pieces.items =
			xreallocarray(pending->pieces.items, pending->pieces.capacity = 2 * count,
				      sizeof(*pieces));
	memcpy(pending->pieces.items + pending->pieces.count, pieces,
	       (of_a + of_b) * sizeof(*pieces));
	pending->pieces.count = count;
}

void warpgroup_issue(struct warp *warp, const struct instruction *ins, struct product *product)
{
	const struct operand *a = ins->operands + ins->group[0], *rest = a + ins->group[1];
	bool is_a_shared = ins->group[1] == 1, is_scaled = ins->form.type[0] != TYPE_S32,
	     may_transpose = type_bits(ins->form.type[1]) == 16;
	uint32_t pieces[PIECES_OF_A + MOST_PRODUCT_COLUMNS / 8 * BAND_PIECES];
	size_t of_a = is_a_shared ? PIECES_OF_A : 0;
	product->warps = warpgroup_of(warp);
	product->sums = ins->operands;
	product->results = ins->operands + ins->operand_count - ins->group[0];
	product->accumulates = common_value(warp, ins, &rest[SCALES_D]);
	product->is_negated = is_scaled && operand_get(warp, &rest[SCALES_A], 0) !=
						   operand_get(warp, &rest[SCALES_B], 0);
	product->a.is_transposed =
		may_transpose && is_a_shared && operand_get(warp, &rest[FIRST_TRANSPOSITION], 0);
	product->b.is_transposed =
		may_transpose && operand_get(warp, &rest[FIRST_TRANSPOSITION + is_a_shared], 0);
	if (is_a_shared)
		fetch_shared(warp, ins, common_value(warp, ins, a), PRODUCT_ROWS / 8, &product->a,
			     pieces);
	else
		fetch_registers(product->warps, a, &product->a);
	fetch_shared(warp, ins, common_value(warp, ins, &rest[B_DESCRIPTOR]), ins->form.n / 8,
		     &product->b, pieces + of_a);
	leave_pending(warp, ins, pieces, of_a, ins->form.n / 8u * BAND_PIECES);
}

const char *warpgroup_check_form(struct instruction *ins)
{
	const struct form *form = &ins->form;
	bool is_a_shared = ins->group[1] == 1;
	if (!form->n || form->n % 8 || form->n > MOST_PRODUCT_COLUMNS)
		return "this shape is unknown";
	if (ins->group[0] != form->n * type_bits(form->type[0]) / 64 ||
	    (!is_a_shared && ins->group[1] != A_REGISTERS) ||
	    type_planes(ins->operands[ins->group[0]].type) != 1u + is_a_shared)
		return "a matrix does not have the right registers";
	if (type_bits(form->type[1]) == 16 && ins->group[7] != is_a_shared)
		return "it needs one transposition for each matrix in shared memory";
	return NULL;
}

WARPWIDE(wgmma_fence, CONTROL, "wgmma fence sync aligned", "")
{
	struct pending_warp *state = pending_of_warp(warp);
	(void)ins;
	state->has_fenced = state->has_fenced_since_wait = true;
	state->unfenced = 0;
}

WARPWIDE(wgmma_commit, CONTROL, "wgmma commit_group sync aligned", "", .ends = END_MEET)
{
	(void)ins;
	pending_of_warp(warp)->product_groups++;
}

WARPWIDE(wgmma_wait, CONTROL, "wgmma wait_group sync aligned", "sw", .ends = END_BARRIER)
{
	struct pending_warpgroup *pending = pending_of_warpgroup(warp);
	uint32_t committed = pending_of_warp(warp)->product_groups,
		 kept = *slot_at(warp, ins->op[0]);
	size_t done = 0, pieces = 0;
	while (done < pending->products.count &&
	       committed - pending->products.items[done].group > kept)
		pieces += pending->products.items[done++].piece_count;
	if (!done)
		return;
	async_proxy_end_reads(warp, pending->pieces.items, pieces);
	memmove(pending->products.items, pending->products.items + done,
		(pending->products.count -= done) * sizeof(*pending->products.items));
	memmove(pending->pieces.items, pending->pieces.items + pieces,
		(pending->pieces.count -= pieces) * sizeof(*pending->pieces.items));
	hazards_sync_warp(warp);
	for (unsigned i = 0; i < WARPGROUP_WARPS; i++) {
		hazards_follow(warpgroup_of(warp)[i], warp);
		pending_of_warp(warpgroup_of(warp)[i])->has_fenced_since_wait = false;
	}
}

/* Precedes an instruction that computes with accumulators. Compilers move those past a fence, and
 * the assembler puts that right, so any fence since the wait will do. */
WARPWIDE(wgmma_use, OTHER, "wgmma {use}", "")
{
	const struct pending_warpgroup *pending = pending_of_warpgroup(warp);
	struct pending_warp *state = pending_of_warp(warp);
	state->unfenced |= state->has_fenced_since_wait ? 0 : accumulator_of(ins);
	for (size_t i = 0; warp->block->hazards && i < pending->products.count; i++) {
		const struct instruction *other = pending->products.items[i].ins;
		const struct hazard hazard = { .kind = HAZARD_IN_FLIGHT,
					       .site = site_of(ins),
					       .other_site = site_of(other),
					       .other = "the wgmma",
					       .lane = first_lane(warp->active) };
		if (accumulator_of(other) & accumulator_of(ins) &&
		    !hazard_is_known(warp->block, &hazard))
			hazard_report(
				warp, &hazard,
				"a register is used while a wgmma that writes it is in flight: a wgmma.wait_group is missing");
	}
}
