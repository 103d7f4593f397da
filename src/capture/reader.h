/* reader.h - what the parts of the capture reader share. Private to this folder.
 *
 * Each function returns false with the cause in reader->error; callers put the place before it.
 */
#ifndef KREPLAY_CAPTURE_READER_H
#define KREPLAY_CAPTURE_READER_H

#include "base/json.h"
#include "base/map.h"
#include "capture/capture.h"
#include "capture/equal.h"
#include "capture/limits.h"

/* A kernel's "space", kept until its file's schedules have been read. */
struct space {
	struct kernel *kernel;
	cJSON *groups; /* owned */
};

/* A file of blobs/, whose name has been checked. */
struct blob {
	struct span bytes;
	struct digest digest;
};

/* What an id stands for in the file being read. A schedule may name it before its record. */
struct listed_kernel {
	struct kernel *kernel;
	unsigned line; /* of its record; 0 until that has been read */
	char id[];
};

#define LARGEST_BUFFER ((uint64_t)1 << 48)

struct reader {
	struct capture *capture;
	struct arena *arena; /* the capture's */
	const struct capture_defaults *defaults;
	struct error *error;
	size_t expanded; /* kernels and launches that spaces have made */
	struct kernel_index offered_kernels;
	struct map offered_schedules; /* name -> a schedule of the sibling's */

	/* Of the .jsonl file being read: */
	const char *folder;
	struct origin place;
	struct span line;
	struct lazy_place lazy; /* the line, if its source is to be left there */
	VEC(struct space) spaces;
	struct map kernels;   /* id -> struct listed_kernel */
	struct arena listing; /* which holds those */
	size_t awaited;       /* kernels that were named and are not yet read */
};

/* fields.c. An optional field that is absent leaves *out alone. */
#define FIELD_READER(type)                                                                         \
	bool field_##type(struct reader *reader, const cJSON *object, const char *key,             \
			  enum field_rule rule, FIELD_MEMBER_##type((*out)))
FIELD_READER(text);
FIELD_READER(flag);
FIELD_READER(int);
FIELD_READER(size);
FIELD_READER(dimensions);
FIELD_READER(dtype);
FIELD_READER(strings);
FIELD_READER(origin);
FIELD_READER(bytes); /* a string, {"hex": ...} or {"blob": ...} */
#define field_code field_bytes
/* Reads each of `rows` from `json` into *to, as one expression. */
#define READ_FIELD(type, member, key, rule) field_##type(reader, json, key, rule, &to->member) &&
#define READ_FIELDS(rows) (rows(READ_FIELD) true)
/* Text without a copy, for what is not kept beyond the record. */
bool field_word(struct reader *reader, const cJSON *object, const char *key, enum field_rule rule,
		const char **out);
bool field_number(struct reader *reader, const cJSON *object, const char *key, enum field_rule rule,
		  uint64_t limit, uint64_t *out);
bool field_array(struct reader *reader, const cJSON *object, const char *key, enum field_rule rule,
		 const cJSON **out);
/* Bytes and their digest, which for a blob is known. */
bool value_digested(struct reader *reader, const cJSON *value, struct span *out,
		    struct digest *digest);
bool value_hex(struct reader *reader, const cJSON *value, struct span *out);
bool value_scalar(struct reader *reader, const cJSON *value, enum dtype dtype, uint64_t *bits);

/* read_tensor_map.c: the object's "tensor_map". */
bool field_tensor_map(struct reader *reader, const cJSON *object, enum field_rule rule,
		      const struct tensor_map **out);

/* One file each. */
bool record_read_header(struct reader *reader, const cJSON *record);
bool record_read_kernel(struct reader *reader, const cJSON *record);
bool record_read_schedule(struct reader *reader, const cJSON *record);
bool jsonl_read(struct reader *reader, const char *path, const char *shown_as);
/* Whatever its name, a file of records starts with one. */
bool jsonl_recognises(const char *path);

/* Pieces of those. The first reads all that a compiler needs but the name, and finishes the kernel;
 * the second a launch's grid, block, cluster and shared bytes. */
bool record_read_program(struct reader *reader, const cJSON *json, struct kernel *to);
bool record_read_sizes(struct reader *reader, const cJSON *json, struct op *to);
bool record_read_shortfall(struct reader *reader, const cJSON *record, struct shortfall *shortfall);

/* The kernel of that id in this file. Its `name` is NULL until its record has been read. */
struct kernel *reader_kernel(struct reader *reader, const char *id);
/* Checks the source against the language, and settles the architecture and digests. */
bool reader_finish_kernel(struct reader *reader, struct kernel *kernel);

/* dedup.c. The two in the middle find the same in the sibling, or return NULL. */
void dedup_begin(struct reader *reader, const struct capture *sibling);
struct kernel **dedup_kernel(struct reader *reader, const struct kernel *kernel);
const struct schedule *dedup_schedule(struct reader *reader, const struct schedule *schedule);
void dedup_end(struct reader *reader);

/* space.c. Expands it in the schedules from `first_schedule` on. */
bool space_expand(struct reader *reader, const struct space *space, size_t first_schedule);

/* loose.c. Reads those of `paths` that are loose kernels, and makes the inventory. Their
 * origins are in `repository_folder`, which is NULL for an archive. */
bool loose_is_kernel(const char *path);
bool loose_read(struct reader *reader, const char *root, const struct strings *paths,
		const char *repository_folder);

#endif
