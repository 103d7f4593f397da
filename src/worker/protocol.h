/* protocol.h - what kreplay and a worker say to each other, as base/wire.h messages.
 *
 * Each request gets one reply. "[x]" is a count followed by that many x.
 */
#ifndef KREPLAY_WORKER_PROTOCOL_H
#define KREPLAY_WORKER_PROTOCOL_H

enum { WORKER_SOCKET = 3, WORKER_LIBRARY_FD = 4 };

#define ROLE_COMPILER "compiler"
#define ROLE_EXECUTOR "executor"

/* A compiler is first set up:
 *   NVRTC's path, its builtins' path, nvJitLink's path, memory cap, scratch folder, [readable
 * folder]
 *   -> ok, NVRTC's version or the trouble
 * Then each job is one of:
 *   JOB_COMPILE, file name, source, [option], folder, [header name, text], [name expression]
 *   JOB_CHECK, the same: may stop after the front end
 *   JOB_ASSEMBLE, file name, PTX, [option]
 *   -> enum job_status, log, PTX, cubin, [lowered name]
 */
enum job_kind { JOB_COMPILE, JOB_CHECK, JOB_ASSEMBLE };
enum job_status { JOB_OK, JOB_REJECTED, JOB_OUT_OF_MEMORY, JOB_NO_TOOL };

/* An executor's requests start with one of these. Every reply ends the same way, after the fields
 * listed here: CUresult, its words, struct cpu_report, and struct cpu_hazards up to its last item
 * (both empty on a GPU). */
enum call {
	CALL_OPEN,     /* libcuda's path, ordinal -> open_status, name, version, arch, GPUs */
	CALL_LOAD,     /* cubin, PTX (either may be empty) -> module, whether it is from the PTX */
	CALL_UNLOAD,   /* module */
	CALL_FUNCTION, /* module, symbol -> function */
	CALL_GLOBAL,   /* module, symbol -> address */
	CALL_ALLOCATE, /* size -> address */
	CALL_FREE,     /* address */
	CALL_WRITE,    /* address, bytes */
	CALL_READ,     /* address, size -> bytes */
	CALL_SEED,     /* address, offset, end, struct seed_pattern */
	CALL_CHECK_SEED, /* the same -> an offset up to which memory still holds it */
	CALL_STEP,       /* step; waits for its end */
	CALL_OCCUPANCY,  /* function, threads, shared -> millionths */
	CALL_TIME,       /* [untimed step], [step] -> gate gave up, a float of ms for each */
	CALL_COVERAGE,   /* function -> its struct cpu_basic_block, as bytes; none on a GPU */
	CALL_COUNT,
};

/* A launch's tensor map is: its argument and its place there, or the count of the arguments and its
 * address; then its tensor's address, and a struct tensor_map. */
enum step_kind {
	STEP_LAUNCH, /* function, grid, block, shared, cluster, cooperative, [argument], [map] */
	STEP_COPY,   /* to, size, from */
	STEP_FILL,   /* to, size, the value's bytes */
};

enum open_status { OPEN_OK, OPEN_NO_LIBRARY, OPEN_NO_DEVICE, OPEN_BROKEN };

#endif
