/* capture.h - a capture in memory: kernels, and the schedules that launch them.
 *
 * docs/reference/capture-format.md specifies the files. A loaded capture is valid, and changes only
 * by filling in what was put off.
 */
#ifndef KREPLAY_CAPTURE_CAPTURE_H
#define KREPLAY_CAPTURE_CAPTURE_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/hash.h"
#include "base/map.h"
#include "capture/build_outputs.h"
#include "capture/dtype.h"
#include "capture/inventory.h"
#include "capture/origin.h"
#include "capture/rows.h"
#include "capture/shortfall.h"
#include "capture/tensor_map.h"

enum { CAPTURE_VERSION = 1 };

/* In `requires`: a reader that ignored shortfalls would take those kernels for unchanged. */
#define FEATURE_REGENERATED "regenerated"
/* And one that ignored tensor maps would not see one change. */
#define FEATURE_TENSOR_MAPS "tensor_maps"

/* A capture stores a gap as words alone, so these beginnings are part of its format: of a launch
 * whose code was not recorded, and of one that is given maps which were not. */
#define GAP_OF_LAUNCH "a launch of "
#define GAP_OF_TENSOR_MAP "a tensor map given to "

/* For arrays with an element per side of a comparison. */
enum side { BASE, HEAD, SIDES };

enum language { LANGUAGE_CUDA, LANGUAGE_PTX, LANGUAGE_CUBIN, LANGUAGE_OTHER };

/* Text that a kernel includes. */
struct include {
	const char *name;
	struct span text;
	struct digest digest; /* of the text */
	bool on_disk; /* `name` is a relative path to search for, not the words of an #include */
};

/* Where a record can be read again; see lazy_source.h. */
struct lazy_place {
	const struct lazy_source *lazy_source; /* NULL if it need not be */
	uint64_t offset;
	size_t size;
};

/* Spans in a kernel end in a NUL that their size leaves out. */
struct kernel {
	const char *id;
	const char *name; /* the entry to launch; for a loose file, its path */
	bool loose;       /* it stands for every entry in the file */
	bool has_likeness;
	uint8_t register_cap; /* from the hints of its launches, or 0; no part of its identity */
	enum language language;
	const char *language_name;
	KERNEL_FIELDS(FIELD_MEMBER)
	struct span source;       /* for a cubin, its bytes */
	struct lazy_place lazy;   /* until it is fetched, the source has a size but no data */
	struct include *includes; /* sorted by name */
	size_t include_count;
	const char *input;   /* JSON text, or NULL */
	struct origin place; /* in the capture */
	struct shortfall shortfall;

	struct digest program;  /* all that the compiler reads; entries of one source share it */
	struct digest identity; /* the program, the entry's name, and whether they are stale */
	struct digest likeness_once_known;
};

struct buffer {
	BUFFER_FIELDS(FIELD_MEMBER)
	struct span contents; /* absent, or `size` bytes */
};

enum access { ACCESS_UNKNOWN = 0, ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_BOTH = 3 };

/* The `arg` of a reference that stands for a module's global, which no argument holds. */
#define ARG_OF_GLOBAL SIZE_MAX
/* That of a tensor map which lies in a buffer. Such references come last, in pairs: where the map
 * lies, and then its tensor. */
#define ARG_OF_MAP (SIZE_MAX - 1)

/* A pointer into one of the schedule's buffers. */
struct reference {
	size_t buffer;   /* index */
	uint64_t offset; /* at most the buffer's size */
	size_t arg;      /* the argument that holds it, and where in its bytes */
	uint32_t at;
	enum access access;
	const struct tensor_map *map; /* or NULL: the pointer is inside this, which is at `at` */
};

enum arg_form { ARG_BUFFER, ARG_SCALAR, ARG_BYTES };

struct arg {
	enum arg_form form;
	enum dtype dtype;  /* of a scalar */
	struct span bytes; /* as the kernel receives it, with zeros where pointers and maps go */
};

enum op_kind { OP_LAUNCH, OP_COPY, OP_FILL };

/* An entry of `launches`. A copy refers to its destination, then its source; a fill refers to its
 * destination, and has the value as its one argument. */
struct op {
	const struct kernel *kernel;
	struct arg *args; /* other ops may have the same array */
	size_t arg_count;
	struct reference *refs;
	size_t ref_count;
	uint64_t size; /* bytes copied or filled */
	enum op_kind kind;
	LAUNCH_FIELDS(FIELD_MEMBER)
};

/* Something that a schedule did and that cannot be replayed. */
struct gap {
	const char *what;
	uint64_t count;
	uint64_t external; /* of those, a library's launches whose effects are recorded as inputs */
};

/* Such a gap does not keep its schedule from being launched. */
static inline bool gap_is_external(const struct gap *gap)
{
	return gap->external && gap->external == gap->count;
}

struct schedule {
	const char *name;
	SCHEDULE_FIELDS(FIELD_MEMBER)
	struct buffer *buffers;
	size_t buffer_count;
	struct op *ops;
	size_t op_count;
	struct gap *gaps; /* sorted */
	size_t gap_count;
	struct origin place;
};

/* The first gap that keeps the schedule from being launched, or NULL. */
static inline const struct gap *schedule_blocking_gap(const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->gap_count; i++)
		if (!gap_is_external(&schedule->gaps[i]))
			return &schedule->gaps[i];
	return NULL;
}

/* A result file under benchmarks/. */
struct capture_file {
	const char *path; /* inside the capture */
	struct span contents;
	const char *shown_as; /* where the user has it, if that is not inside the capture */
	bool uncaptured;      /* it is known that no captured command wrote it */
};

struct capture_files {
	struct capture_file *items;
	size_t count, capacity;
};

/* The id and place that this capture gives to a kernel which it shares with its sibling. */
struct alias {
	const char *id; /* NULL if the kernel is not shared */
	struct origin place;
};

struct capture {
	struct arena arena;
	struct arena blob_arena; /* apart, since a record's memory may be taken back */
	struct arena name_arena; /* of schedules: side by side, they sort several times quicker */
	struct map blobs;        /* name -> struct blob */
	/* Or NULL. Kernels and schedules may be the sibling's own, with its ids. */
	const struct capture *sibling;
	struct alias *aliases; /* one for each of the sibling's kernels */
	const char *shown_as;
	const char *root; /* the folder, or where the archive was unpacked; NULL for a lone file */
	const char *top_folder; /* the one folder that held all of an archive, and became `root` */
	VEC(struct kernel *) kernels;   /* every record, so an identity may repeat */
	VEC(struct schedule) schedules; /* sorted by name */
	struct capture_files benchmarks;
	struct inventory inventory;
	struct strings unfollowed_links; /* those that lead out of a build folder */
	struct build_outputs build_outputs;
	const struct device_code *device_code; /* NULL until they are read, or if they hold none */

	/* From the headers; NULL where none says. */
	const char *producer, *commit, *compiler, *driver, *device, *variant;
	int exit_status; /* of the command that was captured */
	bool partial;
	bool regenerated;    /* by a generator, from the inputs of another capture */
	unsigned part_count; /* 0 if it was not made in parts */
	bool *parts_seen;
};

/* What a capture leaves to the user. */
struct capture_defaults {
	const char *arch;
	const char *nvrtc_options; /* for loose files, separated by blanks; may be NULL */
	bool lazy_sources;         /* leave sources in their files, until a comparison needs them
				    */
	struct strings matches;    /* if any, the files that the path names as a glob */
};

/* Reads and validates a .jsonl file, a loose file, a benchmark file, a folder, or a zip or tar of a
 * folder. Messages call it `shown_as`. Returns NULL on bad input. */
struct capture *capture_load(const char *path, const char *shown_as,
			     const struct capture_defaults *defaults, struct error *error);
/* The same, but what `sibling` has too is kept only once, so that must outlive the use of this. A
 * NULL sibling shares nothing. */
struct capture *capture_load_beside(const struct capture *sibling, const char *path,
				    const char *shown_as, const struct capture_defaults *defaults,
				    struct error *error);
/* Accepts NULL. */
void capture_free(struct capture *capture);

/* Whether a file of a folder is named as a blob. */
bool capture_file_is_blob(const char *path);
/* Whether a file of a folder is one of records, or a blob. */
bool capture_file_holds_records(const char *path, const char *on_disk);

bool capture_is_empty(const struct capture *capture);
/* The first of its parts that is absent, from 1; 0 if it is whole. */
unsigned capture_missing_part(const struct capture *capture);

/* Whether it is PTX that came with its machine code. That cubin is part of its program: it is what
 * is compared, and what a GPU runs. */
bool kernel_has_own_cubin(const struct kernel *kernel);
/* Fills in the program and identity, and sorts the includes. */
void kernel_identify(struct kernel *kernel);
/* Of the source alone, with the entry's name masked. It is worked out when first asked for. */
const struct digest *kernel_likeness(const struct kernel *kernel);

/* The name if it has one, else the id. */
const char *buffer_label(const struct buffer *buffer);
/* The kernel's name, "copy" or "fill". */
const char *op_label(const struct op *op);
bool op_has_tensor_map(const struct op *op);

#endif
