/* decoder.h - what the stages of decoding share. Others use decode.h.
 *
 * Each function goes through: statements.c (with operands.c), which makes steps on values;
 * flow.c, which cuts them into segments and orders those; used_bits.c, which finds what has no
 * effect; slots.c, which hoists what is the same in every block and gives values their slots; and
 * decode.c, which adds the result to the program.
 */
#ifndef KREPLAY_CPU_DECODE_DECODER_H
#define KREPLAY_CPU_DECODE_DECODER_H

#include "cpu/decode/decode.h"

#define NOWHERE UINT32_MAX

/* The last access through a value, since it was last written. */
struct binding {
	uint32_t segment; /* plus 1; 0 if there was none */
	uint32_t pattern;
	uint8_t size;
	enum space space;
	uint32_t base; /* if the value was its index */
	struct address_index index;
};

/* The write of a value that simplify.c passed last. */
struct last_write {
	struct step *step;       /* NULL unless that is pure and has no guard */
	uint32_t rank, position; /* positions count from 1 */
};

/* A register, constant or temporary. Value 0 stands for none. */
struct value {
	enum type type;
	bool is_invariant; /* the same in every block, and computed in the prologue if need be */
	bool is_uniform;   /* and in every thread */
	bool is_block_index, is_constant;
	uint64_t constant;
	uint64_t used_bits;  /* those that can have an effect */
	bool is_pinned;      /* it shares its slot with no other value */
	bool escapes;        /* it is needed beyond one run through one segment */
	bool surely_matters; /* it has an effect other than through a choice that may drop it */
	uint32_t slot;       /* 0 until it has one */
	uint32_t writes, reads;
	uint32_t first, last; /* the steps between which it is live */
	uint32_t bit;         /* in the sets of live values, if it escapes */
	struct binding binding;
	uint64_t accumulators; /* a bit for each that it is part of; see accumulators.c */
	struct last_write written;
	uint32_t last_read;    /* a position */
	int32_t further_reads; /* how simplify.c has changed `reads` */
};

struct step {
	struct instruction ins; /* operands, index and guard hold the numbers of values */
	enum segment_end ends;
	bool is_control; /* it ends its segment; only then does `ends` mean anything */
	bool is_counted; /* it stands for a PTX instruction */
	bool is_pure, is_hoisted;
	bool is_dropped;      /* another step does its work */
	VEC(uint32_t) labels; /* statements that it may branch to */
};

/* A segment in the making. */
struct step_span {
	uint32_t first, last;     /* steps; `last` is one past the end */
	VEC(uint32_t) successors; /* spans: the labels, then the one that follows */
	VEC(uint32_t) predecessors;
	uint32_t depth; /* of loops */
	uint32_t rank;  /* among its function's segments; NOWHERE if unreachable */
};

/* One function in the making. */
struct body {
	const struct ptx_function *source;
	struct function *function;
	VEC(struct step) steps;
	uint32_t *step_of_statement;
	VEC(struct step_span) spans;
	VEC(uint32_t) order;   /* reachable spans, by rank */
	VEC(uint32_t) callees; /* indexes in the module */
	uint32_t first_value, last_value, carry;
	uint64_t checked_accumulators; /* since the last control instruction */
	bool is_done;
};

struct decoder {
	struct arena *arena;  /* the program's */
	struct arena scratch; /* freed when decoding ends */
	const struct ptx_module *module;
	struct program *program;
	enum isa isa;
	struct body **bodies; /* by index in the module */
	struct body *body;    /* the current one */
	const struct ptx_statement *statement;
	VEC(struct value) values;
	struct map known; /* forms, constants, registers and shared variables, each met once */
	VEC(struct step) afterwards; /* to follow the instruction being decoded */
	uint32_t frame;              /* the value that holds each lane's frame address */
	uint32_t next_predicate;     /* predicates are packed into slots of their own */
	uint32_t accumulator_count;
	struct escape escape;
};

/* Tags in decoder->known. Registers take KNOWN_REGISTER plus their function's index. */
enum { KNOWN_FORM, KNOWN_CONSTANT, KNOWN_SPECIAL, KNOWN_SHARED, KNOWN_ACCUMULATOR, KNOWN_REGISTER };

/* steps.c */
/* Gives up on the kernel, naming the current statement. */
_Noreturn void refuse(struct decoder *decoder, const char *format, ...) PRINTF_LIKE(2);
struct form find_form(struct decoder *decoder, const char *mnemonic);
struct step new_step(struct decoder *decoder, struct form form);
void set_operands(struct decoder *decoder, struct instruction *ins, const struct operand *operands,
		  size_t count);
/* A step that stands for no PTX instruction. Pass 0 for the values that it does not take. */
struct step helper_step(struct decoder *decoder, const char *mnemonic, uint32_t d, uint32_t a,
			uint32_t b);

/* operands.c */
uint32_t value_new(struct decoder *decoder, enum type type);
uint32_t value_register(struct decoder *decoder, const struct ptx_symbol *symbol, uint32_t number);
/* The current statement's meaning of a name, or NULL. */
const struct ptx_symbol *symbol_named(const struct decoder *decoder, const char *name,
				      uint32_t *number);
/* With TYPE_NONE, the operand takes its register's type. These may add steps of their own. */
struct operand operand_source(struct decoder *decoder, const struct ptx_operand *written,
			      enum type type);
struct operand operand_destination(struct decoder *decoder, const struct ptx_operand *written,
				   enum type type);
struct operand operand_address(struct decoder *decoder, const struct ptx_operand *written,
			       enum space space, int64_t *offset);

/* An address with its offset added, for instructions that have several. */
struct operand operand_place(struct decoder *decoder, const struct ptx_operand *written,
			     enum space space);

/* A 128-bit register is two values, and stands for a list of them. False if it is not one. */
bool operand_halves(struct decoder *decoder, const struct ptx_operand *written, enum role role,
		    struct operand halves[2]);

/* selectors.c: a video instruction as its row takes it; any other statement as it is. */
const struct ptx_statement *without_selectors(struct decoder *decoder,
					      const struct ptx_statement *statement);

/* statements.c */
void decode_statements(struct decoder *decoder);

/* accumulators.c */
void find_accumulators(struct decoder *decoder);
/* Before the step is added; it may add one of its own. */
void watch_accumulators(struct decoder *decoder, struct step *step, uint32_t guard);

/* flow.c */
void build_spans(struct decoder *decoder);

/* intent.c */
void find_intent(struct decoder *decoder);

/* stored_to.c */
void find_stored_to(struct decoder *decoder);

/* used_bits.c */
void find_used_bits(struct decoder *decoder);
/* How many of a load's last bytes have no effect. Its first byte never counts. */
uint8_t unused_tail(const struct decoder *decoder, const struct instruction *load);

/* simplify.c: for slots.c, once it has hoisted. */
void simplify_steps(struct decoder *decoder);

/* slots.c */
uint32_t slot_new(struct decoder *decoder, enum type type);
void assign_slots(struct decoder *decoder);

#endif
