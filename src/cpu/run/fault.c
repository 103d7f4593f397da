/* fault.c - saying where a launch went wrong, and leaving it. */
#include "cpu/run/machine.h"

#include <stdarg.h>
#include <stdio.h>

struct thread_name thread_name(const struct grid *grid, unsigned thread)
{
	struct thread_name name;
	const uint32_t *size = grid->threads;
	snprintf(name.text, sizeof(name.text), "(%u,%u,%u)", thread % size[0],
		 thread / size[0] % size[1], thread / size[0] / size[1]);
	return name;
}

static _Noreturn void stop(struct warp *warp, const struct instruction *ins, unsigned lane,
			   enum cpu_problem kind, CUresult result, const char *cause)
{
	struct block *block = warp->block;
	char where[160] = "";
	if (ins)
		snprintf(where, sizeof(where), "`%.100s` at PTX line %u, ", ins->source->mnemonic,
			 ins->source->ptx_line);
	problem_set(&block->escape.problem, kind, result, "%s (%sblock (%u,%u,%u), thread %s)",
		    cause, where, block->id[0], block->id[1], block->id[2],
		    thread_name(block->grid, warp->index * LANES + lane).text);
	block->escape.problem.source_line = ins ? ins->source->source_line : 0;
	longjmp(block->escape.jump, 1);
}

void fault(struct warp *warp, const struct instruction *ins, unsigned lane, CUresult result,
	   const char *format, ...)
{
	char cause[700];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	bool is_our_limit =
		result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_OUT_OF_MEMORY;
	stop(warp, ins, lane, is_our_limit ? CPU_PROBLEM_UNSUPPORTED : CPU_PROBLEM_FAULT, result,
	     cause);
}

void fault_abort(struct warp *warp, const struct instruction *ins, unsigned lane, CUresult result,
		 const char *cause)
{
	stop(warp, ins, lane, CPU_PROBLEM_ABORT, result, cause);
}

void fault_out_of_steps(struct warp *warp, const struct segment *segment)
{
	char cause[128];
	snprintf(cause, sizeof(cause), "a block did not end within %llu warp instructions",
		 (unsigned long long)warp->block->grid->step_budget);
	stop(warp, segment->first < segment->last ? segment->first : segment->control,
	     first_lane(warp->active), CPU_PROBLEM_BUDGET, CUDA_ERROR_LAUNCH_TIMEOUT, cause);
}
