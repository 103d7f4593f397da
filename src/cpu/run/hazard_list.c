#include "cpu/run/hazard_list.h"

#include "cpu/run/hazards.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cpu_hazards list;
static bool is_wanted;

static const struct ptx_statement *statement_at(const struct program *program, uint32_t site)
{
	static const struct ptx_statement unknown = { .mnemonic = "" };
	for (uint32_t i = 0; site && i < program->function_count; i++) {
		if (!program->functions[i])
			continue;
		const struct ptx_function *source = program->functions[i]->source;
		uint32_t offset = site - (uint32_t)(uintptr_t)source->statements.items;
		if (offset / sizeof(unknown) < source->statements.count)
			return &source->statements.items[offset / sizeof(unknown)];
	}
	return &unknown;
}

static uint64_t key_of(const struct hazard *hazard)
{
	return ((uint64_t)hazard->site << 32 | hazard->other_site) + hazard->kind;
}

static uint64_t *place_of(const struct block *block, uint64_t key)
{
	return &block->hazards
			->reported[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REPORTED_BITS)];
}

bool hazard_is_known(const struct block *block, const struct hazard *hazard)
{
	return *place_of(block, key_of(hazard)) == key_of(hazard);
}

/* Which of two racing instructions comes first is chance. */
static bool are_alike(const struct cpu_hazard *a, const struct cpu_hazard *b)
{
	const uint32_t *x = a->source_lines[0] ? a->source_lines : a->ptx_lines,
		       *y = a->source_lines[0] ? b->source_lines : b->ptx_lines;
	return a->kind == b->kind &&
	       ((x[0] == y[0] && x[1] == y[1]) || (x[0] == y[1] && x[1] == y[0]));
}

static void add(const struct cpu_hazard *hazard)
{
	pthread_mutex_lock(&lock);
	uint32_t i = 0;
	while (i < list.count && !are_alike(&list.items[i], hazard))
		i++;
	if (i == MOST_HAZARDS)
		list.is_cut = true;
	else if (i == list.count || hazard->block < list.items[i].block)
		list.items[i] = *hazard;
	list.count += i == list.count && i < MOST_HAZARDS;
	pthread_mutex_unlock(&lock);
}

void hazard_report(struct warp *warp, const struct hazard *hazard, const char *format, ...)
{
	struct block *block = warp->block;
	if (hazard_is_known(block, hazard))
		return;
	*place_of(block, key_of(hazard)) = key_of(hazard);
	const struct ptx_statement *at = statement_at(block->program, hazard->site),
				   *other = statement_at(block->program, hazard->other_site);
	char cause[480], second[128] = "";
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	if (other->ptx_line)
		snprintf(second, sizeof(second), "; %s is `%.60s` at PTX line %u", hazard->other,
			 other->mnemonic, other->ptx_line);
	struct problem problem;
	problem_set(&problem, CPU_PROBLEM_FAULT, CUDA_ERROR_LAUNCH_FAILED,
		    "%s (`%.60s` at PTX line %u, block (%u,%u,%u), thread %s%s)", cause,
		    at->mnemonic, at->ptx_line, block->id[0], block->id[1], block->id[2],
		    thread_name(block->grid, warp->index * LANES + hazard->lane).text, second);
	problem.source_line = at->source_line;
	if (!is_wanted) {
		block->escape.problem = problem;
		longjmp(block->escape.jump, 1);
	}
	struct cpu_hazard entry = { .kind = hazard->kind,
				    .source_lines = { at->source_line, other->source_line },
				    .ptx_lines = { at->ptx_line, other->ptx_line },
				    .block = block_number(block),
				    .object = hazard->object };
	snprintf(entry.other, sizeof(entry.other), "%s", other->ptx_line ? hazard->other : "");
	snprintf(entry.message, sizeof(entry.message), "%.767s", problem.message);
	add(&entry);
}

void hazard_list_clear(void)
{
	list.count = list.is_cut = 0;
}

void hazard_list_cut(void)
{
	list.is_cut = true;
}

static int by_place(const void *first, const void *second)
{
	const struct cpu_hazard *a = first, *b = second;
	const uint64_t keys[2][4] = { { a->block, a->ptx_lines[0], a->ptx_lines[1], a->kind },
				      { b->block, b->ptx_lines[0], b->ptx_lines[1], b->kind } };
	for (unsigned i = 0; i < 4; i++)
		if (keys[0][i] != keys[1][i])
			return keys[0][i] < keys[1][i] ? -1 : 1;
	return 0;
}

void hazard_list_take(struct cpu_hazards *out)
{
	is_wanted = true;
	qsort(list.items, list.count, sizeof(*list.items), by_place);
	memcpy(out, &list, offsetof(struct cpu_hazards, items) + list.count * sizeof(*list.items));
	hazard_list_clear();
}
