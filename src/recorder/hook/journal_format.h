/* journal_format.h - what the hook writes, and `kreplay capture` reads.
 *
 * $KREPLAY_JOURNALS is a folder with the file "control", and a journal "j-*" for each process that
 * used CUDA. Both ends come from one binary, so there are no versions, and byte order is native.
 *
 * A journal is a struct journal_header, then events. An event is a struct event_header, then its
 * fields: a number is 8 bytes; bytes are their count, themselves, and 1 to 8 NULs up to a multiple
 * of 8. The file is mapped and an event's size is stored last, so a killed process leaves every
 * event whole but the one that it was writing, whose size of 0 ends the journal.
 */
#ifndef KREPLAY_RECORDER_HOOK_JOURNAL_FORMAT_H
#define KREPLAY_RECORDER_HOOK_JOURNAL_FORMAT_H

#include <stdint.h>

#define JOURNAL_FOLDER_VARIABLE "KREPLAY_JOURNALS"
#define JOURNAL_CONTROL_FILE "control"
#define JOURNAL_PREFIX "j-"
#define JOURNAL_PYTHON_FOLDER "python" /* with the CPU device: the PyTorch plug-in */

/* Mapped by every process. */
struct journal_control {
	uint64_t max_input;     /* bytes of one host write that are still recorded */
	uint64_t contents_room; /* bytes of host writes that all journals together may hold */
	uint64_t contents_used;
	uint32_t no_execute, on_cpu;
	uint32_t failure; /* errno of a process that could not write its journal */
};

struct journal_header {
	uint64_t ended; /* the process reached exit or exec */
};

struct event_header {
	uint64_t size; /* with this header */
	uint32_t kind;
	uint32_t on_main_thread;
};

/* A "blob" is the offset of an earlier EVENT_BLOB, or 0 for none. A "place" is a memory id and an
 * offset. A "list" is a count, then that many of what follows. "Contents" are a blob of all the
 * bytes, else a blob of their sample and a checksum, or 0 for each. A "map" is the bytes of a
 * struct tensor_map, or none. Ids are unique in a process, and each is announced before it is used.
 */
enum event_kind {
	EVENT_BLOB,     /* bytes */
	EVENT_PROCESS,  /* working folder, list (argument) */
	EVENT_CONTEXT,  /* for later events: enum context_source, schedule, search */
	EVENT_DEVICE,   /* name, driver version, architecture */
	EVENT_COMPILE,  /* name, working folder, NVRTC version, succeeded, blobs of the source, PTX
			 * and  cubin, list (option), list (name expression, symbol),
			 * list (header name, blob), list (path read, blob) */
	EVENT_MODULE,   /* id, blob, the library that it came from if it has no blob, options,
			 * enum module_role, and the blob of a unit's PTX */
	EVENT_FUNCTION, /* id, module id or 0, name */
	EVENT_MEMORY,   /* id, enum memory_kind, size, for a global its module id and name,
			 * and for a tensor its dtype */
	EVENT_LAUNCH,   /* function id, grid[3], block[3], shared, cluster[3], cooperative, hints,
			 * whether it is external work, whether the arguments are known, list
			 * (argument bytes, list (where in them, place, map)), and list (place of a
			 * stored map, place of its tensor, map) */
	EVENT_WRITE,    /* by the host: place, size, contents */
	EVENT_READ,     /* by the host: place, size */
	EVENT_COPY,     /* to place, from place, size */
	EVENT_FILL,     /* place, size, element size, value */
	EVENT_MAPPED,   /* the host may have written mapped memory: memory id, contents */
	EVENT_WAIT,     /* the host waited for the device, so it may now read mapped memory */
	EVENT_GAP,      /* the words for something that cannot be replayed */
	EVENT_ADVICE,   /* words for the user */
	EVENT_RUNTIME,  /* libcudart did not start: enum runtime_cause, whether in cuda.bindings */
	EVENT_EXTERNAL_READ,  /* memory id, enum external_evidence */
	EVENT_EXTERNAL_WRITE, /* the same, and contents */
	EVENT_KINDS
};

/* Why external work is taken to have used some memory; see external.h. */
enum external_evidence {
	EXTERNAL_POSSIBLE, /* a library launched something */
	EXTERNAL_ARGUMENT, /* and gave it a pointer to the memory */
	EXTERNAL_OPERAND,  /* the plug-in says so */
};

enum context_source { CONTEXT_NONE, CONTEXT_NAMED, CONTEXT_PYTEST, CONTEXT_OUTSIDE_TESTS };

/* A unit is what nvcc makes of one source file. As a module, its first blob is its cubin if any. */
enum module_role {
	MODULE_LOADED,
	MODULE_BUILT,  /* a unit that was built or registered, and may never be loaded */
	MODULE_LINKED, /* a unit that is now part of a larger one */
};

/* Why libcudart was started. */
enum runtime_cause {
	RUNTIME_USED,
	RUNTIME_UNKNOWN,    /* it is linked statically, so its calls have no names */
	RUNTIME_ASKED,      /* whether there is a GPU */
	RUNTIME_INCIDENTAL, /* by work that needs no GPU */
	RUNTIME_CAUSES
};

/* Mapped memory (pinned, registered or managed) is open to the host without any call. */
enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_GLOBAL };

#endif
