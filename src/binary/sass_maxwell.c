/* sass_maxwell.c - the 64-bit instructions of sm_50 to sm_62.
 *
 *   0-7 destination   8-15 first source   16-19 predicate   39-46 third source   48-63 opcode
 *   20-38 a register, an immediate, or a constant's offset in words (20-33) and bank (34-38)
 *
 * Arithmetic has up to four opcodes, which differ in their top byte by what bits 20 to 38 hold.
 */
#include "binary/sass.h"

#include "base/alloc.h"

enum {
	A = 1 << 0, /* its sources */
	B = 1 << 1,
	C = 1 << 2,
	ONE = 1 << 3,   /* it writes one register, */
	SOME = 1 << 4,  /* perhaps a pair, */
	SIZED = 1 << 5, /* or as many as it loads */
	STORES = 1 << 6,
	OPAQUE = 1 << 7,
};

/* Opcodes from `first` up to the next row's. */
struct opcode {
	uint16_t first;
	uint8_t class, flags;
};

enum {
	MOV32I = 0x0100,
	LOP32I = 0x0400,
	IADD32I = 0x1c00,
	LOP_IMMEDIATE = 0x3840,
	SHL_IMMEDIATE = 0x3848,
	JMX = 0xe200,
	JMP = 0xe210,
	BRX = 0xe250,
	LDC = 0xef90,
	S2R = 0xf0c8,
};

static const struct opcode opcodes[] = {
	{ 0x0000, CLASS_OTHER, OPAQUE },
	{ MOV32I, CLASS_MOVE, ONE },
	{ 0x0200, CLASS_INTEGER, ONE | A | C }, /* LOP3 */
	{ LOP32I, CLASS_INTEGER, ONE | A },
	{ 0x0800, CLASS_FP32, ONE | A },     /* FADD32I, FFMA32I */
	{ 0x1000, CLASS_INTEGER, ONE | A },  /* IMAD32I, ISCADD32I, LEA.HI, IADD32I */
	{ 0x1e00, CLASS_FP32, ONE | A },     /* FMUL32I */
	{ 0x1f00, CLASS_INTEGER, ONE | A },  /* IMUL32I, VADD */
	{ 0x2800, CLASS_FP16, ONE | A },     /* HFMA2_32I and its like */
	{ 0x3000, CLASS_INTEGER, SOME | A }, /* what as_register_form() leaves */
	{ 0x5000, CLASS_OTHER, OPAQUE },
	{ 0x5080, CLASS_SPECIAL, ONE | A }, /* MUFU */
	{ 0x5088, CLASS_INTEGER, ONE },     /* PSET */
	{ 0x5090, CLASS_INTEGER, 0 },       /* PSETP */
	{ 0x5098, CLASS_OTHER, OPAQUE },
	{ 0x50b0, CLASS_PADDING, 0 }, /* NOP */
	{ 0x50b8, CLASS_OTHER, OPAQUE },
	{ 0x50d8, CLASS_WARP, ONE }, /* VOTE */
	{ 0x50e0, CLASS_OTHER, OPAQUE },
	{ 0x5800, CLASS_FP32, ONE | A | B },        /* FSET */
	{ 0x5900, CLASS_FP64, ONE | A | B },        /* DSET */
	{ 0x5980, CLASS_FP32, ONE | A | B | C },    /* FFMA */
	{ 0x5a00, CLASS_INTEGER, ONE | A | B | C }, /* IMAD, XMAD, ICMP */
	{ 0x5b50, CLASS_INTEGER, ONE | A | B },     /* ISET */
	{ 0x5b60, CLASS_INTEGER, A | B },           /* ISETP */
	{ 0x5b70, CLASS_FP64, SOME | A | B | C },   /* DFMA */
	{ 0x5b80, CLASS_FP64, A | B },              /* DSETP */
	{ 0x5b90, CLASS_OTHER, OPAQUE },
	{ 0x5ba0, CLASS_FP32, ONE | A | B | C },    /* FCMP */
	{ 0x5bb0, CLASS_FP32, A | B },              /* FSETP */
	{ 0x5bc0, CLASS_INTEGER, ONE | A | B | C }, /* PRMT */
	{ 0x5bd0, CLASS_INTEGER, ONE | A | B },     /* LEA */
	{ 0x5be0, CLASS_INTEGER, ONE | A | B | C }, /* LOP3, BFI, SHF */
	{ 0x5c00, CLASS_INTEGER, ONE | A | B },     /* BFE, IADD, ISCADD, SHR, LOP, SHL */
	{ 0x5c50, CLASS_FP64, SOME | A | B },       /* DMNMX */
	{ 0x5c58, CLASS_FP32, ONE | A | B },        /* FADD, FMNMX, FMUL */
	{ 0x5c70, CLASS_FP64, SOME | A | B },       /* DADD, DMUL */
	{ 0x5c88, CLASS_FP32, A | B },              /* FCHK */
	{ 0x5c90, CLASS_SPECIAL, ONE | B },         /* RRO */
	{ 0x5c98, CLASS_MOVE, ONE | B },            /* MOV */
	{ 0x5ca0, CLASS_MOVE, ONE | A | B },        /* SEL */
	{ 0x5ca8, CLASS_CONVERSION, SOME | B },     /* F2F, F2I, I2F */
	{ 0x5cc0, CLASS_INTEGER, ONE | A | B | C }, /* IADD3 */
	{ 0x5ce0, CLASS_CONVERSION, ONE | B },      /* I2I */
	{ 0x5ce8, CLASS_MOVE, OPAQUE },             /* P2R, R2P */
	{ 0x5cf8, CLASS_INTEGER, ONE | A | B | C }, /* SHF */
	{ 0x5d00, CLASS_FP16, ONE | A | B },        /* HFMA2 to HSETP2 */
	{ 0x5e00, CLASS_OTHER, OPAQUE },
	{ 0x6000, CLASS_FP16, ONE | A }, /* the same, with a constant or an immediate */
	{ 0x8000, CLASS_LOAD, OPAQUE },  /* LD */
	{ 0xa000, CLASS_STORE, OPAQUE }, /* ST */
	{ 0xc000, CLASS_TEXTURE, OPAQUE },
	{ 0xe000, CLASS_OTHER, OPAQUE },
	{ JMX, CLASS_BRANCH, OPAQUE },
	{ 0xe240, CLASS_BRANCH, 0 },   /* BRA */
	{ BRX, CLASS_BRANCH, OPAQUE }, /* and CAL */
	{ 0xe270, CLASS_BRANCH, 0 },   /* PRET, SSY, PBK, PCNT */
	{ 0xe2c0, CLASS_OTHER, OPAQUE },
	{ 0xe300, CLASS_BRANCH, 0 }, /* EXIT, RET, BRK, CONT */
	{ 0xe360, CLASS_OTHER, OPAQUE },
	{ 0xebf8, CLASS_ATOMIC, OPAQUE },    /* RED, ATOMS, ATOM */
	{ 0xeed0, CLASS_LOAD, SIZED | A },   /* LDG */
	{ 0xeed8, CLASS_STORE, STORES | A }, /* STG */
	{ 0xeee0, CLASS_ATOMIC, OPAQUE },    /* ATOM.CAS */
	{ 0xef10, CLASS_WARP, ONE | A },     /* SHFL */
	{ 0xef18, CLASS_OTHER, OPAQUE },
	{ 0xef40, CLASS_LOCAL, SIZED | A },   /* LDL */
	{ 0xef48, CLASS_SHARED, SIZED | A },  /* LDS */
	{ 0xef50, CLASS_LOCAL, STORES | A },  /* STL */
	{ 0xef58, CLASS_SHARED, STORES | A }, /* STS */
	{ 0xef60, CLASS_OTHER, OPAQUE },
	{ LDC, CLASS_CONSTANT, SIZED | A },
	{ 0xef98, CLASS_BARRIER, 0 }, /* MEMBAR */
	{ 0xefa0, CLASS_OTHER, OPAQUE },
	{ 0xf0a8, CLASS_BARRIER, 0 }, /* BAR */
	{ 0xf0b0, CLASS_OTHER, OPAQUE },
	{ S2R, CLASS_MOVE, ONE },
	{ 0xf0d0, CLASS_OTHER, OPAQUE },
	{ 0xf0f0, CLASS_BARRIER, 0 }, /* DEPBAR */
	{ 0xf0f8, CLASS_BRANCH, 0 },  /* SYNC */
	{ 0xf100, CLASS_OTHER, OPAQUE },
};

static bool within(unsigned number, unsigned first, unsigned last)
{
	return first <= number && number <= last;
}

static unsigned number_of(const struct instruction *instruction)
{
	return instruction->bits[0] >> 48;
}

/* The opcode of the same operation on registers alone. */
static unsigned as_register_form(unsigned number)
{
	if (within(number, 0x3000, 0x39ff)) /* an immediate, whose sign is in the top byte */
		return 0x5800 + (number - 0x3000) / 0x200 * 0x100 + number % 0x100;
	if (within(number, 0x4800, 0x4cff)) /* a constant second */
		return number + 0x1000;
	if (within(number, 0x4e00, 0x4fff) || within(number, 0x5100, 0x517f)) /* XMAD */
		return 0x5b00;
	return within(number, 0x5180, 0x53ff) ? number + 0x800 : number; /* a constant third */
}

static const struct opcode *opcode_of(unsigned number)
{
	size_t low = 0;

	for (size_t high = COUNT_OF(opcodes); high - low > 1;) {
		size_t middle = (low + high) / 2;

		if (opcodes[middle].first <= number)
			low = middle;
		else
			high = middle;
	}
	return &opcodes[low];
}

static unsigned register_at(const struct instruction *instruction, unsigned bit)
{
	unsigned number = bits_at(instruction->bits[0], bit, 8);

	return number == UINT8_MAX ? NO_REGISTER : number;
}

static unsigned take_register(struct instruction *instruction, unsigned bit)
{
	instruction->rest[0] &= ~((uint64_t)0xff << bit);
	return register_at(instruction, bit);
}

static void decode_registers(unsigned flags, struct instruction *instruction)
{
	unsigned number = number_of(instruction);

	if (flags & (SIZED | STORES))
		instruction->access_size = sass_access_size(number);
	instruction->stores = flags & STORES;
	instruction->writes =
		flags & SIZED ? (instruction->access_size + 3) / 4 : !!(flags & (ONE | SOME));
	instruction->may_write = flags & SOME ? 2 : instruction->writes;
	if (instruction->writes)
		instruction->destination = take_register(instruction, 0);
	if (flags & A)
		instruction->sources[0] = take_register(instruction, 8);
	if (flags & STORES)
		instruction->sources[1] = take_register(instruction, 0);
	if (flags & B && as_register_form(number) == number)
		instruction->sources[1] = take_register(instruction, 20);
	if (flags & C)
		instruction->sources[2] = take_register(instruction, 39);
}

static void decode_constant(struct instruction *instruction)
{
	unsigned number = number_of(instruction);
	uint64_t bits = instruction->bits[0];
	bool certain = within(number, 0x0200, 0x03ff) || within(number, 0x1800, 0x1bff) ||
		       within(number, 0x4800, 0x4fff) || within(number, 0x5100, 0x53ff) ||
		       (within(number, 0x6000, 0x7fff) && number & 0x80);
	bool possible = within(number, 0x4000, 0x47ff) || within(number, 0x5400, 0x57ff) ||
			(within(number, JMX, 0xe2ff) && bits_at(bits, 5, 1));
	bool wide = instruction->class == CLASS_FP64 || instruction->class == CLASS_CONVERSION;

	if (within(number, LDC, LDC + 7))
		instruction->constant = (struct constant_operand){
			.size = instruction->access_size,
			.certain = true,
			.any_bank = bits_at(bits, 44, 2),
			.bank = bits_at(bits, 36, 5),
			.index = register_at(instruction, 8),
			.offset = bits_at(bits, 20, 16),
			.scale = 1,
			.field = { 20, 16 },
		};
	else if (certain || possible)
		instruction->constant = (struct constant_operand){
			.size = wide ? 8 : 4,
			.certain = certain,
			.any_bank =
				number >= JMX, /* a branch lays its operand out in another way */
			.bank = bits_at(bits, 34, 5),
			.index = NO_REGISTER,
			.offset = bits_at(bits, 20, 14) * 4,
			.scale = 4,
			.field = { 20, 14 },
		};
}

static void decode(unsigned arch, struct instruction *instruction)
{
	enum { ALWAYS = 7 };
	unsigned number = number_of(instruction);
	const struct opcode *opcode = opcode_of(as_register_form(number));

	(void)arch;
	instruction->class = opcode->class;
	instruction->predicated = bits_at(instruction->bits[0], 16, 4) != ALWAYS;
	instruction->opaque = opcode->flags & OPAQUE;
	instruction->jumps_anywhere =
		within(number, JMP, JMP + 0xf) || within(number, BRX, BRX + 0xf);
	instruction->branches = within(number, 0xe240, 0xe2bf);
	instruction->distance = signed_bits_at(instruction->bits[0], 20, 24);
	decode_registers(opcode->flags, instruction);
	decode_constant(instruction);
}

/* The low four bits of an opcode with a 32-bit immediate are the immediate's. */
static struct formula formula(unsigned arch, const struct instruction *instruction)
{
	uint64_t bits = instruction->bits[0];
	unsigned number = number_of(instruction);
	struct term a = term_of_register(register_at(instruction, 8)), zero = term_of_number(0);
	struct term immediate = term_of_field(bits, (struct bit_field){ 20, 32 });
	int64_t small = (int64_t)bits_at(bits, 20, 19);

	(void)arch;
	if (number >> 4 == MOV32I >> 4)
		return formula_of_sum(zero, zero, immediate);
	if (number >> 4 == IADD32I >> 4)
		return formula_of_sum(a, term_of_number(1), immediate);
	if (number >> 4 == LOP32I >> 4)
		return (struct formula){ .kind = FORMULA_AND, .a = a, .b = immediate };
	if (number == LOP_IMMEDIATE && !bits_at(bits, 39, 4))
		return (struct formula){ .kind = FORMULA_AND, .a = a, .b = term_of_number(small) };
	if (number == SHL_IMMEDIATE && small < 32 && !bits_at(bits, 39, 9))
		return formula_of_sum(a, term_of_number((int64_t)1 << small), zero);
	if (number == S2R)
		return sass_special_register(bits_at(bits, 20, 8));
	return (struct formula){ FORMULA_UNKNOWN };
}

const struct sass_family sass_maxwell = { 50, 62, 8, 32, decode, formula };
