/* cpu_device.h - the calls that the CPU device adds to the CUDA Driver API. */
#ifndef KREPLAY_CUDA_CPU_DEVICE_H
#define KREPLAY_CUDA_CPU_DEVICE_H

#include <stdint.h>

enum { CPU_MOST_DEVICES = 8 };

/* Benchmark files hold it as their GPU's name, by which they are known not to be GPU times. */
#define CPU_DEVICE_NAME "kreplay CPU device"

enum cpu_problem {
	CPU_PROBLEM_NONE,
	CPU_PROBLEM_UNSUPPORTED, /* the device's limit, so no verdict on the kernel */
	CPU_PROBLEM_FAULT,       /* the kernel did what CUDA forbids */
	CPU_PROBLEM_BUDGET,      /* the kernel did not end within the step budget */
	CPU_PROBLEM_ABORT,       /* the kernel stopped itself, by an assertion or a trap */
};

/* What launches cost, counted on PTX. Each row: identifier, JSON key, words for reports. */
#define CPU_COUNTS(ROW)                                                                            \
	ROW(INSTRUCTIONS, "warp_instructions", "warp instructions")                                \
	ROW(THREAD_INSTRUCTIONS, "thread_instructions", "thread instructions")                     \
	ROW(INTEGER, "integer_instructions", "integer instructions")                               \
	ROW(FLOAT, "float_instructions", "floating-point instructions")                            \
	ROW(TENSOR, "tensor_instructions", "tensor-core instructions")                             \
	ROW(MEMORY, "memory_instructions", "memory instructions")                                  \
	ROW(CONTROL, "control_instructions", "control instructions")                               \
	ROW(OTHER, "other_instructions", "other instructions")                                     \
	ROW(GLOBAL_BYTES, "global_bytes", "global bytes")                                          \
	ROW(GLOBAL_SECTORS, "global_sectors", "global sectors")                                    \
	ROW(BANK_CONFLICTS, "bank_conflicts", "shared bank conflicts")                             \
	ROW(DIVERGENT_BRANCHES, "divergent_branches", "divergent branches")                        \
	ROW(BARRIERS, "barriers", "barriers")

#define CPU_COUNT_ENUM(id, key, words) CPU_COUNT_##id,
enum cpu_count { CPU_COUNTS(CPU_COUNT_ENUM) CPU_COUNT_KINDS };

struct cpu_report {
	uint32_t problem;     /* enum cpu_problem: the first one met */
	uint32_t source_line; /* of the problem, from .loc directives; 0 if there are none */
	char message[1024];   /* one line: the cause, instruction, block and thread */
	uint64_t blocks_launched;
	uint64_t blocks_run; /* fewer if a grid was sampled: buffers then hold no full result */
	uint64_t counts[CPU_COUNT_KINDS]; /* scaled up to the whole grid if it was sampled */
};

/* Fills *out with all that happened since the last call (module loads and launches), and
 * starts afresh. Returns 0. A real driver does not export it. */
#define CPU_REPORT_SYMBOL "kreplayCpuReport"
typedef int cpu_report_fn(struct cpu_report *out);

/* If a kernel has faulted or run out of steps, returns its name and lets the context be used
 * again, which a GPU's cannot be. Otherwise NULL. The name lasts until the next fault. */
#define CPU_RECOVER_SYMBOL "kreplayCpuRecover"
typedef const char *cpu_recover_fn(void);

/* Lines of a module's PTX that run as one. Both are 0 if it holds no instruction. */
struct cpu_basic_block {
	uint32_t first_line, last_line, has_run;
};

/* Points *blocks to those of a loaded kernel and of all that it may call, and returns their count.
 * They last as long as its module. */
#define CPU_COVERAGE_SYMBOL "kreplayCpuCoverage"
typedef uint32_t cpu_coverage_fn(const void *function, const struct cpu_basic_block **blocks);

/* By which our libcudart says that the program uses the Runtime API. */
#define CPU_RUNTIME_SYMBOL "kreplayCpuNoteRuntime"
typedef void cpu_runtime_fn(void);

/* The hook's kreplayAdvise, by which our libcudart adds a line to the summary of a capture. */
typedef void hook_advise_fn(const char *words);
/* The hook's kreplayRegister, which it tells of each fat binary that a program registers. */
typedef void hook_register_fn(const void *wrapper);

/* Where bytes of the device's lie on the host; NULL unless one allocation holds them all. */
#define CPU_HOST_SYMBOL "kreplayCpuHostAddress"
typedef void *cpu_host_fn(uint64_t address, uint64_t size);

/* Read by cuInit. Without them nothing is sampled and a launch may take any number of steps. */
#define CPU_ENV_THREADS "KREPLAY_CPU_THREADS"         /* default: the usable cores */
#define CPU_ENV_STEP_BUDGET "KREPLAY_CPU_STEP_BUDGET" /* warp instructions of one block */
#define CPU_ENV_GRID_BUDGET "KREPLAY_CPU_GRID_BUDGET" /* of one launch; past it, sample */
#define CPU_ENV_ARCH "KREPLAY_CPU_ARCH"       /* what it tells programs it is; default: sm_80 */
#define CPU_ENV_DEVICES "KREPLAY_CPU_DEVICES" /* how many it says there are; default: 1 */
#define CPU_ENV_HAZARDS "KREPLAY_CPU_HAZARDS" /* 0: allow races and unwritten shared memory */
#define CPU_ENV_VECTORS "KREPLAY_CPU_VECTORS" /* portable, avx2 or avx512; default: the best */

#endif
