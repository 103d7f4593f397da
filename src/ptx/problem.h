/* problem.h - why a module could not be read or a launch could not finish. */
#ifndef KREPLAY_PTX_PROBLEM_H
#define KREPLAY_PTX_PROBLEM_H

#include "base/error.h"
#include "cuda/cpu_device.h"
#include "cuda/cuda_api.h"

#include <setjmp.h>

struct problem {
	enum cpu_problem kind;
	CUresult result;
	uint32_t source_line;
	char message[sizeof(((struct cpu_report *)0)->message)];
};

/* Deep code gives up by filling `problem` and jumping to `jump`, which its stage has set. */
struct escape {
	jmp_buf jump;
	struct problem problem;
};

/* Control characters become spaces, so the message is one line. Returns `result`. */
CUresult problem_set(struct problem *problem, enum cpu_problem kind, CUresult result,
		     const char *format, ...) PRINTF_LIKE(4);

#endif
