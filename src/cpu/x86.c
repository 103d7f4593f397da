/* x86.c - opcodes and flags are those of the Intel 64 manual, volume 2. */
#include "cpu/x86.h"

#include "cpu/run/memory.h"
#include "ptx/types.h"

#include <setjmp.h>
#include <string.h>

enum { STACK_BYTES = 4096, MOST_STEPS = 1 << 20, TWO_BYTES = 0x0f00 };
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum arithmetic { ADD, OR, ADC, SBB, AND, SUB, XOR, CMP };
enum shift { ROL = 0, SHL = 4, SHR = 5, SAR = 7 };

#define MEMORY_ADDRESS (UINT64_C(1) << 32)
#define STACK_ADDRESS (UINT64_C(2) << 32)

struct processor {
	struct span code;
	size_t start, next; /* of the current instruction, and of its next byte */
	uint8_t *memory, stack[STACK_BYTES];
	size_t memory_size;
	uint64_t registers[16];
	bool carry, zero, sign, overflow;
	unsigned rex, bits; /* of the current instruction */
	jmp_buf stop;
};

struct place {
	bool is_register;
	uint64_t at; /* its number or its address */
};

/* What a ModRM byte names. `field` is a register's number, or a part of the opcode. */
struct operands {
	struct place reg, other;
	unsigned field;
};

static _Noreturn void stop(struct processor *cpu)
{
	longjmp(cpu->stop, 1);
}

/* Extended with its sign. */
static uint64_t fetch(struct processor *cpu, unsigned bits)
{
	uint64_t value = 0;
	if (!range_fits(cpu->next, bits / 8, cpu->code.size))
		stop(cpu);
	memcpy(&value, cpu->code.data + cpu->next, bits / 8);
	cpu->next += bits / 8;
	return extend(value, bits, true);
}

static uint64_t fetch_immediate(struct processor *cpu)
{
	return fetch(cpu, cpu->bits < 32 ? cpu->bits : 32);
}

static struct place register_at(const struct processor *cpu, unsigned number, unsigned rex_bit)
{
	return (struct place){ true, number % 8 + (cpu->rex & rex_bit ? 8 : 0) };
}

static struct operands fetch_operands(struct processor *cpu)
{
	unsigned byte = (uint8_t)fetch(cpu, 8), mode = byte >> 6, base = byte % 8;
	struct operands operands = { register_at(cpu, byte >> 3, REX_R),
				     register_at(cpu, base, REX_B), byte / 8 % 8 };
	if (mode == 3)
		return operands;
	if (mode == 0 && base == 5)
		stop(cpu); /* relative to the instruction */
	uint64_t address = 0;
	if (base == RSP) {
		unsigned more = (uint8_t)fetch(cpu, 8);
		uint64_t index = register_at(cpu, more >> 3, REX_X).at;
		address = index == RSP ? 0 : cpu->registers[index] << (more >> 6);
		base = more % 8;
	}
	address += mode == 0 && base == 5 ? fetch(cpu, 32)
					  : cpu->registers[register_at(cpu, base, REX_B).at];
	operands.other =
		(struct place){ false, address + (mode ? fetch(cpu, mode == 1 ? 8 : 32) : 0) };
	return operands;
}

static uint8_t *bytes_of(struct processor *cpu, struct place place, unsigned bits)
{
	if (place.is_register && bits == 8 && !cpu->rex && place.at >= RSP)
		return (uint8_t *)&cpu->registers[place.at - RSP] + 1; /* ah and its kin */
	if (place.is_register)
		return (uint8_t *)&cpu->registers[place.at];
	if (range_fits(place.at - MEMORY_ADDRESS, bits / 8, cpu->memory_size))
		return cpu->memory + (place.at - MEMORY_ADDRESS);
	if (!range_fits(place.at - STACK_ADDRESS, bits / 8, STACK_BYTES))
		stop(cpu);
	return cpu->stack + (place.at - STACK_ADDRESS);
}

static uint64_t get_sized(struct processor *cpu, struct place place, unsigned bits)
{
	uint64_t value = 0;
	memcpy(&value, bytes_of(cpu, place, bits), bits / 8);
	return value;
}

static uint64_t get(struct processor *cpu, struct place place)
{
	return get_sized(cpu, place, cpu->bits);
}

static void set(struct processor *cpu, struct place place, uint64_t value)
{
	value &= low_bits(cpu->bits);
	memcpy(bytes_of(cpu, place, cpu->bits), &value,
	       place.is_register && cpu->bits == 32 ? 8 : cpu->bits / 8);
}

static bool top_bit(const struct processor *cpu, uint64_t value)
{
	return value >> (cpu->bits - 1) & 1;
}

static uint64_t flag_result(struct processor *cpu, uint64_t result)
{
	cpu->zero = !(result & low_bits(cpu->bits));
	cpu->sign = top_bit(cpu, result);
	return result;
}

static uint64_t compute(struct processor *cpu, enum arithmetic kind, uint64_t a, uint64_t b)
{
	uint64_t carry = (kind == ADC || kind == SBB) && cpu->carry, result;
	if (kind == OR || kind == AND || kind == XOR) {
		cpu->carry = cpu->overflow = false;
		return flag_result(cpu, kind == OR ? a | b : kind == AND ? a & b : a ^ b);
	}
	bool subtracts = kind != ADD && kind != ADC;
	b = subtracts ? ~b : b;
	result = a + b + (carry != subtracts);
	cpu->carry = top_bit(cpu, (a & b) | ((a | b) & ~result)) != subtracts;
	cpu->overflow = top_bit(cpu, (a ^ result) & (b ^ result));
	return flag_result(cpu, result);
}

static void apply(struct processor *cpu, enum arithmetic kind, struct place to, uint64_t b)
{
	uint64_t result = compute(cpu, kind, get(cpu, to), b);
	if (kind != CMP)
		set(cpu, to, result);
}

/* `incoming` gives the bits that a logical shift brings in. */
static void shift(struct processor *cpu, enum shift kind, struct place place, uint64_t incoming,
		  uint64_t count)
{
	uint64_t value = get(cpu, place), result = value;
	count %= cpu->bits == 64 ? 64 : 32;
	if (count >= cpu->bits || (kind != ROL && kind != SHL && kind != SHR && kind != SAR))
		stop(cpu);
	if (count) {
		bool is_left = kind == ROL || kind == SHL;
		result = is_left ? value << count |
					   (kind == ROL ? value : incoming) >> (cpu->bits - count)
				 : extend(value >> count, cpu->bits - (unsigned)count, kind == SAR);
		if (kind == SHR)
			result |= incoming << (cpu->bits - count);
		cpu->carry = value >> (is_left ? cpu->bits - count : count - 1) & 1;
		cpu->overflow = top_bit(cpu, value ^ result);
		if (kind != ROL)
			flag_result(cpu, result);
	}
	set(cpu, place, result);
}

static void multiply(struct processor *cpu, struct operands operands, uint64_t factor)
{
	__int128 product = (__int128)(int64_t)extend(get(cpu, operands.other), cpu->bits, true) *
			   (int64_t)extend(factor, cpu->bits, true);
	cpu->carry = cpu->overflow = product != (int64_t)extend((uint64_t)product, cpu->bits, true);
	set(cpu, operands.reg, (uint64_t)product);
}

static bool holds(struct processor *cpu, unsigned opcode)
{
	enum { PARITY = 5 };
	bool is_less = cpu->sign != cpu->overflow;
	const bool conditions[] = { cpu->overflow, cpu->carry, cpu->zero, cpu->carry || cpu->zero,
				    cpu->sign,     false,      is_less,   is_less || cpu->zero };
	if (opcode / 2 % 8 == PARITY)
		stop(cpu);
	return conditions[opcode / 2 % 8] != (opcode & 1);
}

static void jump(struct processor *cpu, unsigned bits, bool is_taken)
{
	uint64_t distance = fetch(cpu, bits);
	cpu->next += is_taken ? distance : 0;
}

/* Opcodes F6, F7, FE and FF: test, not and neg; inc and dec. */
static void run_unary(struct processor *cpu, unsigned opcode, struct operands operands)
{
	uint64_t value = get(cpu, operands.other);
	bool carry = cpu->carry;
	if (opcode >= 0xfe && operands.field < 2) {
		apply(cpu, operands.field ? SUB : ADD, operands.other, 1);
		cpu->carry = carry;
	} else if (opcode >= 0xfe || operands.field == 1 || operands.field > 3) {
		stop(cpu);
	} else if (!operands.field) {
		compute(cpu, AND, value, fetch_immediate(cpu));
	} else {
		set(cpu, operands.other,
		    operands.field == 2 ? ~value : compute(cpu, SUB, 0, value));
	}
}

/* Those whose lowest bit is clear work on bytes. */
static void run_paired(struct processor *cpu, unsigned opcode, struct operands operands)
{
	struct place to = opcode & 2 ? operands.reg : operands.other,
		     from = opcode & 2 ? operands.other : operands.reg;
	cpu->bits = opcode & 1 ? cpu->bits : 8;
	if (opcode < 0x40)
		apply(cpu, opcode / 8, to, get(cpu, from));
	else if (opcode >= 0x80 && opcode <= 0x83)
		apply(cpu, operands.field, operands.other,
		      opcode == 0x81 ? fetch_immediate(cpu) : fetch(cpu, 8));
	else if (opcode / 2 == 0x84 / 2)
		compute(cpu, AND, get(cpu, to), get(cpu, from));
	else if (opcode / 4 == 0x88 / 4)
		set(cpu, to, get(cpu, from));
	else if (opcode / 2 == 0xc0 / 2 || opcode / 4 == 0xd0 / 4)
		shift(cpu, operands.field, operands.other, 0,
		      opcode < 0xd0 ? fetch(cpu, 8)
		      : opcode & 2  ? cpu->registers[RCX]
				    : 1);
	else if (opcode / 2 == 0xc6 / 2 && !operands.field)
		set(cpu, operands.other, fetch_immediate(cpu));
	else if (opcode / 2 == 0xf6 / 2 || opcode / 2 == 0xfe / 2)
		run_unary(cpu, opcode, operands);
	else
		stop(cpu);
}

static void run_with_operands(struct processor *cpu, unsigned opcode)
{
	struct operands operands = fetch_operands(cpu);
	unsigned narrow = opcode == 0x63 ? 32 : opcode & 1 ? 16 : 8;
	if (opcode == 0x8d && !operands.other.is_register) {
		set(cpu, operands.reg, operands.other.at);
	} else if (opcode == 0x63 || (opcode & ~9u) == (TWO_BYTES | 0xb6)) { /* movsx, movzx */
		set(cpu, operands.reg,
		    extend(get_sized(cpu, operands.other, narrow), narrow,
			   opcode == 0x63 || opcode & 8));
	} else if (opcode == 0x69 || opcode == 0x6b) {
		multiply(cpu, operands, opcode == 0x69 ? fetch_immediate(cpu) : fetch(cpu, 8));
	} else if (opcode == (TWO_BYTES | 0xaf)) {
		multiply(cpu, operands, get(cpu, operands.reg));
	} else if ((opcode & ~8u) == (TWO_BYTES | 0xa4)) { /* shld, shrd */
		shift(cpu, opcode & 8 ? SHR : SHL, operands.other, get(cpu, operands.reg),
		      fetch(cpu, 8));
	} else if (opcode / 16 == (TWO_BYTES | 0x40) / 16) { /* cmov */
		set(cpu, operands.reg,
		    get(cpu, holds(cpu, opcode) ? operands.other : operands.reg));
	} else if (opcode / 16 == (TWO_BYTES | 0x90) / 16) { /* set */
		*bytes_of(cpu, operands.other, 8) = holds(cpu, opcode);
	} else if (opcode != (TWO_BYTES | 0x1f)) { /* a long nop */
		run_paired(cpu, opcode, operands);
	}
}

static void push_or_pop(struct processor *cpu, unsigned opcode)
{
	uint64_t *value = &cpu->registers[register_at(cpu, opcode, REX_B).at], moved = *value;
	bool pops = opcode & 8;
	uint8_t *top =
		bytes_of(cpu, (struct place){ false, cpu->registers[RSP] - (pops ? 0 : 8) }, 64);
	cpu->registers[RSP] += pops ? 8 : (uint64_t)-8;
	if (pops)
		memcpy(value, top, sizeof(*value));
	else
		memcpy(top, &moved, sizeof(moved));
}

static unsigned fetch_opcode(struct processor *cpu)
{
	unsigned opcode;
	cpu->start = cpu->next;
	cpu->bits = 32;
	cpu->rex = 0;
	while ((opcode = (uint8_t)fetch(cpu, 8)) == 0x66 || opcode == 0x2e)
		cpu->bits = opcode == 0x66 ? 16 : cpu->bits;
	if (opcode / 16 == 4) {
		cpu->rex = opcode;
		cpu->bits = opcode & REX_W ? 64 : cpu->bits;
		opcode = (uint8_t)fetch(cpu, 8);
	}
	return opcode == TWO_BYTES >> 8 ? TWO_BYTES | (uint8_t)fetch(cpu, 8) : opcode;
}

static void run_instruction(struct processor *cpu, unsigned opcode)
{
	const struct place accumulator = { true, RAX };
	if ((opcode < 0x40 && opcode % 8 >= 4) || opcode / 2 == 0xa8 / 2) {
		cpu->bits = opcode & 1 ? cpu->bits : 8;
		if (opcode >= 0x40)
			compute(cpu, AND, get(cpu, accumulator), fetch_immediate(cpu));
		else if (opcode % 8 < 6)
			apply(cpu, opcode / 8, accumulator, fetch_immediate(cpu));
		else
			stop(cpu);
	} else if (opcode / 16 == 0x50 / 16) {
		push_or_pop(cpu, opcode);
	} else if (opcode == 0xc9) { /* leave */
		cpu->registers[RSP] = cpu->registers[RBP];
		push_or_pop(cpu, 0x58 + RBP);
	} else if (opcode / 16 == 0x70 / 16 || opcode / 16 == (TWO_BYTES | 0x80) / 16) {
		jump(cpu, opcode > TWO_BYTES ? 32 : 8, holds(cpu, opcode));
	} else if (opcode == 0xe9 || opcode == 0xeb) {
		jump(cpu, opcode == 0xe9 ? 32 : 8, true);
	} else if (opcode / 16 == 0xb0 / 16) {
		cpu->bits = opcode & 8 ? cpu->bits : 8;
		set(cpu, register_at(cpu, opcode, REX_B), fetch(cpu, cpu->bits));
	} else if (opcode == 0x98) { /* cdqe and its kin */
		set(cpu, accumulator, extend(cpu->registers[RAX], cpu->bits / 2, true));
	} else if (opcode != 0x90 || cpu->rex) {
		run_with_operands(cpu, opcode);
	}
}

static bool run(struct processor *cpu)
{
	enum { RETURN = 0xc3 };
	if (setjmp(cpu->stop))
		return false;
	for (unsigned steps = 0, opcode; (opcode = fetch_opcode(cpu)) != RETURN; steps++) {
		if (steps == MOST_STEPS)
			stop(cpu);
		run_instruction(cpu, opcode);
	}
	return (uint32_t)cpu->registers[RAX] == 0;
}

bool x86_call(struct span code, uint8_t *memory, size_t size, bool has_state, size_t *stopped)
{
	struct processor cpu = { .code = code, .memory_size = size };
	cpu.memory = memory;
	cpu.registers[RCX] = MEMORY_ADDRESS;
	cpu.registers[RSI] = has_state ? STACK_ADDRESS : 0;
	cpu.registers[RSP] = STACK_ADDRESS + STACK_BYTES - 8;
	bool succeeded = run(&cpu);
	*stopped = cpu.start;
	return succeeded;
}
