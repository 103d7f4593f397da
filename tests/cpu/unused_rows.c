/* unused_rows.c - reads PTX modules from standard input, each ending in a NUL, and prints the rows
 * of the instruction table that none of their kernels uses. */
#include "cpu/decode/decode.h"

#include <stdio.h>
#include <stdlib.h>

static void mark(const struct instruction *ins, bool *used)
{
	size_t count;
	const struct row *const *rows = table_rows(&count);
	for (size_t i = 0; ins && i < count; i++)
		used[i] |= rows[i] == ins->form.row;
}

static bool mark_module(struct arena *arena, const char *text, bool *used, struct problem *problem)
{
	const struct ptx_module *module = ptx_parse(arena, text, problem);
	if (!module)
		return false;
	const struct ptx_function *kernel = module->functions.items[module->functions.count - 1];
	const struct program *program = decode_kernel(arena, module, kernel, ISA_PORTABLE, problem);
	if (!program)
		return false;
	for (uint32_t i = 0; i < program->prologue.count; i++)
		mark(&program->prologue.items[i], used);
	for (uint32_t i = 0; i < program->segments.count; i++) {
		const struct segment *segment = &program->segments.items[i];
		mark(segment->control, used);
		for (const struct instruction *ins = segment->first; ins < segment->last; ins++)
			mark(ins, used);
	}
	return true;
}

int main(void)
{
	struct arena results = { 0 }, arena = { 0 };
	struct problem problem;
	size_t count, capacity = 0;
	const struct row *const *rows = table_rows(&count);
	bool *used = ARENA_NEW(&results, bool, count);
	char *text = NULL;
	for (; getdelim(&text, &capacity, 0, stdin) > 0; arena_release(&arena)) {
		if (!mark_module(&arena, text, used, &problem)) {
			fprintf(stderr, "%s\n", problem.message);
			return EXIT_FAILURE;
		}
	}
	for (size_t i = 0; i < count; i++)
		if (!used[i] && rows[i]->isa <= ISA_PORTABLE)
			puts(rows[i]->syntax);
	free(text);
	arena_release(&results);
	return EXIT_SUCCESS;
}
