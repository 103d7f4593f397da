/* sass_volta.c - the 128-bit instructions of sm_70 to sm_121.
 *
 *   0-8 opcode   9-11 form   12-15 predicate   16-23 destination   24-31 first source
 *   32-63 a register, an immediate, or a constant's offset (38-53) and bank (54-58)
 *   64-71 a register   72-90 modifiers   91 it names a uniform register   105-127 scheduling
 */
#include "binary/sass.h"

#include "base/alloc.h"

/* What the second and third source of an arithmetic instruction are. */
enum form {
	FORM_REGISTERS = 1,
	FORM_THIRD_IMMEDIATE,
	FORM_THIRD_CONSTANT,
	FORM_SECOND_IMMEDIATE,
	FORM_SECOND_CONSTANT,
	FORM_SECOND_UNIFORM,
	FORM_THIRD_UNIFORM,
};

enum {
	KNOWN = 1 << 0, /* it writes no registers but those that its row gives */
	A = 1 << 1,     /* its sources */
	B = 1 << 2,
	C = 1 << 3,
	ONE = KNOWN | 1 << 4,   /* it writes one register, */
	TWO = KNOWN | 1 << 5,   /* a pair, */
	SOME = KNOWN | 1 << 6,  /* either, */
	SIZED = KNOWN | 1 << 7, /* or as many as it loads */
	UNIFORM = 1 << 8,       /* the destination is a uniform register */
	WIDE = 1 << 9,          /* a constant operand may have 8 bytes */
	STORES = KNOWN | 1 << 10,
};

enum {
	MOV = 0x002,
	IADD3 = 0x010,
	LEA = 0x011,
	LOP3 = 0x012,
	SHF = 0x019,
	IMAD = 0x024,
	HFMA2 = 0x031,
	IADD = 0x035,       /* HFMA2.MMA before sm_100 */
	VIADD = 0x036,      /* HMMA before sm_90 */
	AS_UNIFORM = 0x080, /* added to one of the above */
	ULDC = 0x0b9,
	ULDC_INDEXED = 0x0bb,
	LAST_ARITHMETIC = 0x117,
	NOP = 0x118,
	S2R = 0x119,
	CALL_RELATIVE = 0x144,
	BRA = 0x147,
	WARPSYNC = 0x148,
	BRX = 0x149,
	JMP = 0x14a,
	JMX = 0x14c,
	BRXU = 0x158,
	JMXU = 0x159,
	LDG = 0x181,
	LDC = 0x182,
	LDS = 0x184,
	LDCU = 0x1ac,
	OPCODES = 0x200,
};

struct opcode {
	uint8_t class;
	uint16_t flags;
};

static const struct opcode opcodes[OPCODES] = {
	[MOV] = { CLASS_MOVE, SOME | B },
	[0x003] = { CLASS_MOVE, ONE | A },            /* P2R */
	[0x004] = { CLASS_MOVE, KNOWN | A },          /* R2P */
	[0x005] = { CLASS_MOVE, TWO },                /* CS2R */
	[0x006] = { CLASS_WARP, ONE },                /* VOTE */
	[0x007] = { CLASS_MOVE, SOME | A | B },       /* SEL */
	[0x008] = { CLASS_MOVE, ONE | A | B },        /* FSEL */
	[0x009] = { CLASS_FP32, ONE | A | B },        /* FMNMX */
	[0x00a] = { CLASS_FP32, ONE | A | B },        /* FSET */
	[0x00b] = { CLASS_FP32, KNOWN | A | B },      /* FSETP */
	[0x00c] = { CLASS_INTEGER, KNOWN | A | B },   /* ISETP */
	[0x00f] = { CLASS_INTEGER, ONE | A | B | C }, /* VIMNMX3 */
	[IADD3] = { CLASS_INTEGER, ONE | A | B | C },
	[LEA] = { CLASS_INTEGER, ONE | A | B | C },
	[LOP3] = { CLASS_INTEGER, ONE | A | B | C },
	[0x013] = { CLASS_INTEGER, ONE | B },         /* IABS */
	[0x016] = { CLASS_INTEGER, ONE | A | B | C }, /* PRMT */
	[0x017] = { CLASS_INTEGER, SOME | A | B },    /* IMNMX */
	[SHF] = { CLASS_INTEGER, ONE | A | B | C },
	[0x01a] = { CLASS_INTEGER, ONE | A | B },  /* SGXT */
	[0x01b] = { CLASS_INTEGER, ONE | A | B },  /* BMSK */
	[0x01c] = { CLASS_INTEGER, KNOWN },        /* PLOP3 */
	[0x020] = { CLASS_FP32, ONE | A | B },     /* FMUL */
	[0x021] = { CLASS_FP32, ONE | A | B },     /* FADD */
	[0x023] = { CLASS_FP32, ONE | A | B | C }, /* FFMA */
	[IMAD] = { CLASS_INTEGER, ONE | A | B | C },
	[0x025] = { CLASS_INTEGER, TWO | A | B | C | WIDE }, /* IMAD.WIDE */
	[0x026] = { CLASS_INTEGER, ONE | A | B | C },        /* IDP */
	[0x027] = { CLASS_INTEGER, ONE | A | B | C | WIDE }, /* IMAD.HI */
	[0x028] = { CLASS_FP64, TWO | A | B | WIDE },        /* DMUL */
	[0x029] = { CLASS_FP64, TWO | A | C | WIDE },        /* DADD */
	[0x02a] = { CLASS_FP64, KNOWN | A | B | WIDE },      /* DSETP */
	[0x02b] = { CLASS_FP64, TWO | A | B | C | WIDE },    /* DFMA */
	[0x030] = { CLASS_FP16, ONE | A | B },               /* HADD2 */
	[HFMA2] = { CLASS_FP16, ONE | A | B | C },
	[0x032] = { CLASS_FP16, ONE | A | B },   /* HMUL2 */
	[0x033] = { CLASS_FP16, ONE | A | B },   /* HSET2 */
	[0x034] = { CLASS_FP16, KNOWN | A | B }, /* HSETP2 */
	[IADD] = { CLASS_INTEGER, SOME | A | B },
	[VIADD] = { CLASS_INTEGER, ONE | A | B },
	[0x037] = { CLASS_TENSOR, A | B | C },           /* IMMA */
	[0x03a] = { CLASS_WARP, ONE | A },               /* MOVM */
	[0x03b] = { CLASS_SHARED, A },                   /* LDSM */
	[0x03c] = { CLASS_TENSOR, A | B | C },           /* HMMA */
	[0x03d] = { CLASS_TENSOR, A | B | C },           /* BMMA */
	[0x03e] = { CLASS_CONVERSION, ONE | A | B | C }, /* F2FP */
	[0x03f] = { CLASS_FP64, A | B | C },             /* DMMA */
	[0x040] = { CLASS_FP16, ONE | A | B },           /* HMNMX2 */
	[0x043] = { CLASS_CONVERSION, ONE | A | B | C }, /* F2IP */
	[0x044] = { CLASS_SHARED, KNOWN | A },           /* STSM */
	[0x045] = { CLASS_CONVERSION, ONE | B },         /* I2FP */
	[0x046] = { CLASS_INTEGER, ONE | A | B | C },    /* VIADDMNMX */
	[0x048] = { CLASS_INTEGER, ONE | A | B },        /* VIMNMX */
	[0x049] = { CLASS_FP32, TWO | A | B | C },       /* FFMA2 */
	[0x04a] = { CLASS_FP32 },                        /* FMUL2, or UVIMNMX */
	[0x04b] = { CLASS_FP32, TWO | A | B },           /* FADD2 */
	[0x051] = { CLASS_MOVE, ONE | UNIFORM },         /* UFSEL */
	[0x053] = { CLASS_FP32, KNOWN },                 /* UFSETP */
	[0x054] = { CLASS_FP32, ONE | UNIFORM },         /* UFADD */
	[0x055] = { CLASS_FP32, ONE | UNIFORM },         /* UFFMA */
	[0x056] = { CLASS_FP32, ONE | UNIFORM },         /* UFMUL */
	[0x05a] = { CLASS_CONVERSION, SOME | UNIFORM },  /* UI2F */
	[0x05c] = { CLASS_CONVERSION, SOME | UNIFORM },  /* UF2I */
	[0x05e] = { CLASS_CONVERSION, ONE | UNIFORM },   /* UI2FP */
	[0x076] = { CLASS_FP32, ONE | A | B | C },       /* FMNMX3 */
	[0x07a] = { CLASS_TENSOR, A | B | C },           /* QMMA */
	[MOV + AS_UNIFORM] = { CLASS_MOVE, SOME | UNIFORM },
	[0x086] = { CLASS_WARP, ONE | UNIFORM },     /* VOTEU */
	[0x085] = { CLASS_INTEGER, SOME | UNIFORM }, /* UIMNMX */
	[0x087] = { CLASS_MOVE, SOME | UNIFORM },    /* USEL */
	[0x08c] = { CLASS_INTEGER, KNOWN },          /* UISETP */
	[IADD3 + AS_UNIFORM] = { CLASS_INTEGER, ONE | UNIFORM },
	[LEA + AS_UNIFORM] = { CLASS_INTEGER, ONE | UNIFORM },
	[LOP3 + AS_UNIFORM] = { CLASS_INTEGER, ONE | UNIFORM },
	[0x096] = { CLASS_INTEGER, ONE | UNIFORM }, /* UPRMT */
	[0x097] = { CLASS_INTEGER, TWO | UNIFORM }, /* UIADD3.64 */
	[SHF + AS_UNIFORM] = { CLASS_INTEGER, ONE | UNIFORM },
	[0x09b] = { CLASS_INTEGER, ONE | UNIFORM }, /* UBMSK */
	[0x09c] = { CLASS_INTEGER, KNOWN },         /* UPLOP3 */
	[IMAD + AS_UNIFORM] = { CLASS_INTEGER, ONE | UNIFORM },
	[0x0a5] = { CLASS_INTEGER, TWO | UNIFORM },  /* UIMAD.WIDE */
	[0x0a6] = { CLASS_INTEGER, SOME | UNIFORM }, /* UIMAD.HI */
	[ULDC] = { CLASS_CONSTANT, SIZED | UNIFORM },
	[ULDC_INDEXED] = { CLASS_CONSTANT, SIZED | UNIFORM },
	[0x0bd] = { CLASS_INTEGER, ONE | UNIFORM },      /* UFLO */
	[0x0bf] = { CLASS_INTEGER, ONE | UNIFORM },      /* UPOPC */
	[0x0ca] = { CLASS_MOVE, ONE | UNIFORM | A },     /* R2UR */
	[0x0cc] = { CLASS_WARP, ONE | UNIFORM | A },     /* CREDUX */
	[0x100] = { CLASS_INTEGER, ONE | B },            /* FLO */
	[0x101] = { CLASS_INTEGER, ONE | B },            /* BREV */
	[0x102] = { CLASS_FP32, KNOWN | A | B },         /* FCHK */
	[0x104] = { CLASS_CONVERSION, SOME | B | WIDE }, /* F2F */
	[0x105] = { CLASS_CONVERSION, SOME | B | WIDE }, /* F2I */
	[0x106] = { CLASS_CONVERSION, SOME | B | WIDE }, /* I2F */
	[0x107] = { CLASS_CONVERSION, SOME | B | WIDE }, /* FRND */
	[0x108] = { CLASS_SPECIAL, ONE | B },            /* MUFU */
	[0x109] = { CLASS_INTEGER, ONE | B },            /* POPC */
	[0x110] = { CLASS_CONVERSION, SOME | B | WIDE }, /* F2F, 64 bits */
	[0x111] = { CLASS_CONVERSION, SOME | B | WIDE }, /* F2I, 64 bits */
	[0x112] = { CLASS_CONVERSION, SOME | B | WIDE }, /* I2F, 64 bits */
	[0x113] = { CLASS_CONVERSION, SOME | B | WIDE }, /* FRND, 64 bits */
	[NOP] = { CLASS_PADDING, KNOWN },
	[S2R] = { CLASS_MOVE, ONE },
	[0x11a] = { CLASS_BARRIER, KNOWN }, /* DEPBAR */
	[0x11d] = { CLASS_BARRIER, KNOWN }, /* BAR */
	[0x141] = { CLASS_BRANCH, KNOWN },  /* BSYNC */
	[0x142] = { CLASS_BRANCH, KNOWN },  /* BREAK */
	[0x143] = { CLASS_BRANCH },         /* CALL.ABS */
	[CALL_RELATIVE] = { CLASS_BRANCH },
	[0x145] = { CLASS_BRANCH, KNOWN }, /* BSSY */
	[BRA] = { CLASS_BRANCH, KNOWN },
	[WARPSYNC] = { CLASS_BARRIER, KNOWN },
	[BRX] = { CLASS_BRANCH, A },
	[JMP] = { CLASS_BRANCH },
	[JMX] = { CLASS_BRANCH, A },
	[0x14d] = { CLASS_BRANCH, KNOWN }, /* EXIT */
	[0x14e] = { CLASS_MOVE, TWO },     /* LEPC */
	[0x150] = { CLASS_BRANCH, A },     /* RET */
	[BRXU] = { CLASS_BRANCH },
	[JMXU] = { CLASS_BRANCH },
	[0x160 ... 0x170] = { CLASS_TEXTURE },
	[0x17e] = { CLASS_LOAD },            /* LDG, 256 bits */
	[0x17f] = { CLASS_STORE },           /* STG, 256 bits */
	[0x180] = { CLASS_LOAD, SIZED | A }, /* LD */
	[LDG] = { CLASS_LOAD, SIZED | A },
	[LDC] = { CLASS_CONSTANT, SIZED | A },
	[0x183] = { CLASS_LOCAL, SIZED | A }, /* LDL */
	[LDS] = { CLASS_SHARED, SIZED | A },
	[0x185] = { CLASS_STORE, STORES | A },       /* ST */
	[0x186] = { CLASS_STORE, STORES | A | B },   /* STG */
	[0x187] = { CLASS_LOCAL, STORES | A | B },   /* STL */
	[0x188] = { CLASS_SHARED, STORES | A | B },  /* STS */
	[0x189] = { CLASS_WARP, ONE | A },           /* SHFL */
	[0x18a ... 0x18d] = { CLASS_ATOMIC, A | B }, /* ATOM, ATOMS */
	[0x18e] = { CLASS_ATOMIC, KNOWN | A | B },   /* RED */
	[0x192] = { CLASS_BARRIER, KNOWN },          /* MEMBAR */
	[0x1a1] = { CLASS_WARP },                    /* MATCH */
	[0x1a3] = { CLASS_ATOMIC, A | B },           /* ATOMG */
	[0x1a6] = { CLASS_ATOMIC, KNOWN | A | B },   /* REDG */
	[0x1a7] = { CLASS_BARRIER },                 /* SYNCS */
	[0x1a8 ... 0x1a9] = { CLASS_ATOMIC, A | B }, /* ATOMG */
	[LDCU] = { CLASS_CONSTANT, SIZED | UNIFORM },
	[0x1ae] = { CLASS_LOAD },                    /* LDGSTS */
	[0x1af] = { CLASS_BARRIER, KNOWN },          /* LDGDEPBAR */
	[0x1b1 ... 0x1b2] = { CLASS_BARRIER },       /* SYNCS */
	[0x1b4] = { CLASS_LOAD },                    /* UTMALDG */
	[0x1b5] = { CLASS_STORE },                   /* UTMASTG */
	[0x1c2] = { CLASS_MOVE, ONE | UNIFORM | A }, /* R2UR */
	[0x1c3] = { CLASS_MOVE, ONE | UNIFORM },     /* S2UR */
	[0x1c4] = { CLASS_WARP, ONE | UNIFORM | A }, /* REDUX */
	[0x1c5 ... 0x1c7] = { CLASS_BARRIER },       /* WARPGROUP, FENCE, UCGABAR */
	[0x1ea] = { CLASS_TENSOR },                  /* UTCHMMA and its like */
	[0x1f0 ... 0x1f3] = { CLASS_TENSOR },        /* HGMMA to QGMMA */
};

static bool has(struct opcode opcode, unsigned flags)
{
	return (opcode.flags & flags) == flags;
}

static unsigned number_of(const struct instruction *instruction)
{
	return bits_at(instruction->bits[0], 0, 9);
}

static enum form form_of(const struct instruction *instruction)
{
	return bits_at(instruction->bits[0], 9, 3);
}

static struct opcode opcode_of(unsigned arch, unsigned number)
{
	if (number == IADD && arch < 100)
		return (struct opcode){ CLASS_FP16, ONE | A | B | C };
	if (number == VIADD && arch < 90)
		return (struct opcode){ CLASS_TENSOR, A | B | C };
	if ((number & ~AS_UNIFORM) == MOV && arch < 100)
		return (struct opcode){ CLASS_MOVE, (opcodes[number].flags & ~SOME) | ONE };
	return opcodes[number];
}

static unsigned register_at(unsigned arch, const struct instruction *instruction, unsigned bit,
			    bool uniform)
{
	unsigned count = uniform && arch < 100 ? 6 : 8;
	unsigned number = bits_at(instruction->bits[bit / 64], bit % 64, count);

	return number == (1u << count) - 1 ? NO_REGISTER : number + uniform * UNIFORM_REGISTERS;
}

static unsigned take_register(struct instruction *instruction, unsigned bit)
{
	instruction->rest[bit / 64] &= ~((uint64_t)0xff << bit % 64);
	return register_at(0, instruction, bit, false);
}

static void decode_registers(unsigned arch, struct opcode opcode, struct instruction *instruction)
{
	unsigned size = sass_access_size(bits_at(instruction->bits[1], 9, 3));
	bool is_arithmetic = number_of(instruction) <= LAST_ARITHMETIC;

	if (has(opcode, SIZED) || has(opcode, STORES))
		instruction->access_size = size;
	instruction->stores = has(opcode, STORES);
	instruction->writes = has(opcode, SIZED) ? (size + 3) / 4
			      : has(opcode, TWO) ? 2
						 : has(opcode, ONE) || has(opcode, SOME) ||
							   opcode.class == CLASS_TENSOR;
	if (instruction->writes)
		instruction->destination = has(opcode, UNIFORM)
						   ? register_at(arch, instruction, 16, true)
						   : take_register(instruction, 16);
	instruction->may_write =
		has(opcode, SOME) && instruction->destination % 2 == 0 ? 2 : instruction->writes;
	if (has(opcode, A))
		instruction->sources[0] = take_register(instruction, 24);
	if (has(opcode, B) && (!is_arithmetic || form_of(instruction) == FORM_REGISTERS))
		instruction->sources[1] = take_register(instruction, 32);
	if (has(opcode, C))
		instruction->sources[2] = take_register(instruction, 64);
}

static void decode_constant(unsigned arch, struct opcode opcode, struct instruction *instruction)
{
	unsigned number = number_of(instruction);
	uint64_t low = instruction->bits[0];
	bool is_load = opcode.class == CLASS_CONSTANT;
	bool names_uniform = bits_at(instruction->bits[1], 27, 1);
	struct constant_operand *operand = &instruction->constant;

	if (!is_load && form_of(instruction) != FORM_THIRD_CONSTANT &&
	    form_of(instruction) != FORM_SECOND_CONSTANT)
		return;
	*operand = (struct constant_operand){
		.size = is_load                                    ? instruction->access_size
			: has(opcode, WIDE) || !has(opcode, KNOWN) ? 8
								   : 4,
		.bank = bits_at(low, 54, 5),
		.index = NO_REGISTER,
		.scale = 1,
		.field = number == LDCU ? (struct bit_field){ 37, 16 }
					: (struct bit_field){ 38, 16 },
	};
	operand->offset = bits_at(low, operand->field.first, operand->field.count);
	if (number == LDC || number == LDCU || number == ULDC_INDEXED)
		operand->index = register_at(arch, instruction, 24, number != LDC);
	operand->any_bank = number == LDC && bits_at(instruction->bits[1], 14, 2);
	/* Elsewhere, a uniform register stands in place of the bank. */
	operand->certain = number == LDCU
				   ? form_of(instruction) == FORM_THIRD_CONSTANT
				   : number == ULDC_INDEXED ||
					     (!names_uniform &&
					      (is_load || (arch < 100 && has(opcode, KNOWN) &&
							   number <= LAST_ARITHMETIC)));
}

static void decode_flow(unsigned arch, struct instruction *instruction)
{
	unsigned number = number_of(instruction);
	uint64_t low = instruction->bits[0];

	instruction->jumps_anywhere =
		number == BRX || number == JMP || number == JMX || number == BRXU || number == JMXU;
	instruction->branches = number == BRA || number == CALL_RELATIVE || number == WARPSYNC;
	if (instruction->branches)
		instruction->distance = 4 * (arch < 90 ? signed_bits_at(low, 34, 30)
						       : signed_bits_at(low, 34, 30) * 256 +
								 (int64_t)bits_at(low, 16, 8));
}

static void decode(unsigned arch, struct instruction *instruction)
{
	enum { ALWAYS = 7, SCHEDULING = 105 - 64 };
	struct opcode opcode = opcode_of(arch, number_of(instruction));

	instruction->class = opcode.class;
	instruction->predicated = bits_at(instruction->bits[0], 12, 4) != ALWAYS;
	instruction->opaque = !has(opcode, KNOWN);
	instruction->rest[1] = bits_at(instruction->rest[1], 0, SCHEDULING);
	decode_registers(arch, opcode, instruction);
	decode_constant(arch, opcode, instruction);
	decode_flow(arch, instruction);
}

/* The source in bits 32 to 63. The last of them negates a register. */
static struct term middle_term(unsigned arch, const struct instruction *instruction, bool uniform)
{
	enum form form = form_of(instruction);

	if (form == FORM_SECOND_IMMEDIATE || form == FORM_THIRD_IMMEDIATE)
		return term_of_field(instruction->bits[0], (struct bit_field){ 32, 32 });
	if (form == FORM_SECOND_CONSTANT || form == FORM_THIRD_CONSTANT ||
	    bits_at(instruction->bits[0], 40, 24))
		return (struct term){ TERM_UNKNOWN };
	return term_of_register(
		register_at(arch, instruction, 32, uniform || form != FORM_REGISTERS));
}

static struct formula formula(unsigned arch, const struct instruction *instruction)
{
	/* Values of bits 72 to 80. */
	enum {
		NEGATED = 0x1,
		SIGNED = 0x2,
		A_AND_B = 0xc0,
		LEFT = 0x006,
		RIGHT_HIGH = 0x116,
		LEA_SHIFT = 0x0f8
	};
	unsigned number = number_of(instruction), modifiers = bits_at(instruction->bits[1], 8, 9);
	bool uniform = number <= LAST_ARITHMETIC && number & AS_UNIFORM;
	enum form form = form_of(instruction);
	bool swapped = form == FORM_THIRD_IMMEDIATE || form == FORM_THIRD_CONSTANT ||
		       form == FORM_THIRD_UNIFORM;
	struct term middle = middle_term(arch, instruction, uniform);
	struct term last = term_of_register(register_at(arch, instruction, 64, uniform));
	struct term a = term_of_register(register_at(arch, instruction, 24, uniform));
	struct term b = swapped ? last : middle, c = swapped ? middle : last;
	struct term zero = term_of_number(0), one = term_of_number(1);
	bool shifts = b.kind == TERM_NUMBER && b.value >= 0 && b.value < 32;
	bool plain = !(modifiers & 0xf); /* nothing is negated, and no carry comes in */

	if (uniform)
		number -= AS_UNIFORM;
	if (number == MOV && !swapped)
		return formula_of_sum(zero, zero, b);
	/* HFMA2 R, -RZ, RZ, immediate: a move through the FP16 unit. */
	if ((number == HFMA2 || number == IADD) && instruction->class == CLASS_FP16 &&
	    form == FORM_THIRD_IMMEDIATE && modifiers == NEGATED && a.kind == TERM_NUMBER &&
	    b.kind == TERM_NUMBER)
		return formula_of_sum(zero, zero, c);
	if (number == IADD3 && plain)
		return (struct formula){ FORMULA_SUM, a, one, b, c };
	if ((number == IADD || number == VIADD) && instruction->class == CLASS_INTEGER &&
	    !uniform && !swapped && !modifiers)
		return formula_of_sum(a, one, b);
	if (number == LEA && !(modifiers & ~LEA_SHIFT))
		return formula_of_sum(a, term_of_number((int64_t)1 << (modifiers >> 3)), b);
	if (number == IMAD && !(modifiers & ~SIGNED))
		return formula_of_sum(a, b, c);
	if (number == LOP3 && modifiers == A_AND_B)
		return (struct formula){ .kind = FORMULA_AND, .a = a, .b = b };
	if (number == SHF && modifiers == LEFT && shifts)
		return formula_of_sum(a, term_of_number((int64_t)1 << b.value), zero);
	if (number == SHF && modifiers == RIGHT_HIGH && shifts)
		return (struct formula){ .kind = FORMULA_SHIFT_RIGHT, .a = c, .b = b };
	if (number == S2R)
		return sass_special_register(modifiers & 0xff);
	if ((number == LDG || number == LDS) && !(modifiers & 0xe)) /* one byte, unsigned */
		return (struct formula){ .kind = FORMULA_AT_MOST, .a = term_of_number(UINT8_MAX) };
	return (struct formula){ FORMULA_UNKNOWN };
}

const struct sass_family sass_volta = { 70, 121, 16, 0, decode, formula };
