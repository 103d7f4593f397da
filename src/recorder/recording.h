/* recording.h - what the journals of one command hold, on its way to becoming a capture.
 *
 * Private to this folder. All of it lives in the capture's arena or in the mapped journals.
 *
 *     gather.c      journals -> programs, modules, and a track of steps per schedule name
 *     kernels.c     modules -> the programs that they were compiled from -> kernels
 *     search.c      a search's launches -> a track per candidate
 *     external.c    libraries' launches and PyTorch's operators -> host writes and reads
 *     mapped.c      uses of mapped memory -> host writes and reads
 *     order.c       the steps of threads and processes -> one order
 *     schedule.c    track -> schedule
 */
#ifndef KREPLAY_RECORDER_RECORDING_H
#define KREPLAY_RECORDER_RECORDING_H

#include "base/map.h"
#include "recorder/join.h"
#include "recorder/journal_reader.h"
#include "recorder/signature.h"

struct track;

/* A kernel, with what is known of its parameters. */
struct entry_point {
	struct kernel kernel;
	struct signature signature;
	const char *search; /* or NULL: one that it is a candidate of */
};

/* One compile, or a module that came from none. Equal ones are merged. */
struct program {
	struct kernel model; /* all but the name */
	struct span ptx, cubin;
	struct strings lowered; /* pairs of name expression and symbol */
	struct map entries;     /* symbol -> struct entry_point */
	bool stands_alone;      /* its entries are compared even if nothing launches them */
	bool from_helper;       /* compiled by a process that launches nothing */
};

struct module {
	struct span image;
	struct span ptx; /* a unit's, whose image is then its cubin if it has one */
	enum module_role role;
	const char *library, *options;
	const struct track *track; /* in which it was loaded */
	struct program *program;   /* NULL for a library's, or an image that cannot be read */
	unsigned arch;
	VEC(struct memory *) globals;
};

struct function {
	struct module *module; /* or NULL */
	const char *name;
	struct entry_point *entry; /* NULL if its code is not recorded */
};

/* What is known of a host write that was too large to record. */
struct omission {
	struct span sample;
	uint64_t checksum;
};

struct memory {
	uint64_t id, size;
	enum memory_kind kind;
	const char *dtype;     /* of the tensor that it holds, or "" */
	struct module *module; /* of a global, with the next two */
	const char *name;
	VEC(const struct step *) writes;
	struct span last_written;            /* what the host last filled it with */
	const struct omission *last_omitted; /* or NULL; stands for `last_written` */
	const struct track *first_user;

	/* For whichever pass is at work; each is good only while `visit` is the pass's own. */
	unsigned visit;
	size_t mark;
};

/* A pointer that a step uses. A copy has its destination first. */
struct use {
	struct memory *memory;
	uint64_t offset;
	size_t arg, at;
	const struct tensor_map *map; /* as a reference has it */
	struct span earlier;          /* the memory's `last_written` before the step */
	const struct omission *earlier_omitted;
	bool inherited; /* an earlier schedule used the memory */
};

struct step {
	enum event_kind kind;
	size_t sequence;
	const struct track *track;
	struct use *uses;
	size_t use_count;
	uint64_t size;                  /* of a write, read, copy or fill */
	struct span contents;           /* of a write, if recorded; of a fill, one element */
	const struct omission *omitted; /* of a write; or NULL */
	enum external_evidence evidence;

	struct function *function;
	struct op shape; /* of a launch: all but the kernel and the references */
	bool arguments_known;
	bool has_unknown_handles; /* of textures or tensor maps, whose bytes differ from run to run
				   */
	bool by_library;          /* a launch that is external work */
};

struct steps {
	struct step **items;
	size_t count, capacity;
};

struct track {
	const char *name, *search, *body;
	struct origin origin;
	bool is_search;     /* it holds the launches of all the candidates */
	bool outside_tests; /* each of pytest's workers repeats it */
	bool concurrent;    /* its steps come from several processes, or from a further thread */
	bool incomplete;
	const void *process;
	struct steps steps;
	struct gaps gaps;
};

struct made_by {
	struct program *program;
	const struct track *track;
	struct made_by *next;
};

struct recording {
	struct capture *capture;
	struct arena *arena;
	const struct join_settings *settings;
	struct join_report *report;

	struct map tracks_by_name, programs_by_digest;
	struct map makers;      /* PTX or cubin -> struct made_by */
	struct map definitions; /* "path::Class::test" -> struct definition; see naming.c */
	VEC(struct track *) tracks;
	VEC(struct program *) programs;
	VEC(struct module *) modules;
	VEC(struct function *) functions;
	size_t step_count;
	bool has_search;
	unsigned visits;
};

struct process {
	const char *folder;
	struct strings arguments;
};

/* Counts `count` more of `what`, which is borrowed. The result lasts until the next call. */
struct gap *gaps_add(struct arena *arena, struct gaps *gaps, const char *what, uint64_t count);

bool gather_journal(struct recording *recording, const char *path, struct error *error);

/* naming.c */
struct track *track_for_context(struct recording *recording, const struct process *process,
				enum context_source source, const char *schedule,
				const char *search);
struct track *track_named(struct recording *recording, const char *name);
/* An absolute path without "." and ".." steps. `folder` is for relative ones. */
char *path_resolve(struct arena *arena, const char *folder, const char *path);
/* The path from the repository's root; NULL if it is outside, or looks like a temporary one. */
const char *path_in_repository(const struct recording *recording, const char *absolute);

/* program.c. NULL if the compile failed. */
struct program *program_read(struct recording *recording, struct journal_reader *reader);
/* Returns the first program that was equal to it, which may be itself. */
struct program *program_intern(struct recording *recording, struct program *program);

void kernels_resolve(struct recording *recording);
void search_split(struct recording *recording, struct track *search);
void external_expand(struct recording *recording, struct track *track);
void mapped_expand(struct recording *recording, struct track *track);
void order_steps(struct recording *recording, struct track *track);
/* Adds nothing if the track launched nothing. */
void schedule_build(struct recording *recording, struct track *track);

/* step.c */
/* What a launch's kernel is seen to do with one of its pointers. */
struct slot step_slot(const struct step *step, const struct use *use);
enum access step_access(const struct step *step, const struct use *use);
/* A read by the host of all of the memory. */
struct step *step_new_read(struct recording *recording, struct memory *memory);
/* For qsort: pointers to steps, by when their first memory was allocated. */
int step_allocation_order(const void *left, const void *right);
/* The launch's sizes, attributes and plain arguments. */
void step_hash_shape(const struct step *step, struct hasher *hasher);
void op_hash_shape(const struct op *op, struct hasher *hasher);
/* The memory's `mark`, which starts at 0 in each visit. */
size_t *memory_mark(struct memory *memory, unsigned visit);

/* arguments.c: gives a launch's arguments their forms, and clears what differs from run to run. */
void arguments_settle(struct recording *recording, struct track *track, struct step *step);

#endif
