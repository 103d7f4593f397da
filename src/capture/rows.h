/* rows.h - the plain fields of a capture's records, one row each.
 *
 * A row is a type, a member, its key in the file, and a rule. The struct's member, its reader, its
 * writer and its part in equality all derive from it. Rows are ordered so that structs pack well.
 * What a difference means is for compare/ to say; tests/diff/test_every_field.py sees that it does.
 */
#ifndef KREPLAY_CAPTURE_ROWS_H
#define KREPLAY_CAPTURE_ROWS_H

enum field_rule {
	OPTIONAL = 0,
	REQUIRED = 1, /* also written when it is zero */
	LABEL = 2,    /* no part of equality */
	ID = REQUIRED | LABEL,
	COMPILED = 4, /* a compiler reads it, so it is compared as part of the program's digest */
};

#define KERNEL_FIELDS(ROW)                                                                         \
	ROW(text, arch, "arch", COMPILED) /* "sm_80"; always there for the language cuda */        \
	ROW(strings, options, "options", COMPILED)                                                 \
	ROW(strings, name_expressions, "name_expressions", COMPILED)                               \
	ROW(code, built_ptx, "ptx", OPTIONAL) /* what the producer's compiler made */              \
	ROW(bytes, built_cubin, "cubin", OPTIONAL)                                                 \
	ROW(code, lines, "lines", LABEL)     /* of the Python or C++ behind PTX or a cubin */      \
	ROW(origin, origin, "origin", LABEL) /* in the user's repository */

#define BUFFER_FIELDS(ROW)                                                                         \
	ROW(text, id, "id", ID)                                                                    \
	ROW(size, size, "size", REQUIRED) /* bytes, a multiple of the element's */                 \
	ROW(dtype, dtype, "dtype", OPTIONAL)                                                       \
	ROW(flag, output, "output", OPTIONAL)                                                      \
	ROW(flag, omitted, "omitted", OPTIONAL) /* the host gave contents that were not kept */    \
	ROW(text, name, "name", OPTIONAL)       /* unique in the schedule */                       \
	ROW(text, global, "global", OPTIONAL)   /* this variable of the kernels that list it */    \
	ROW(bytes, sample, "sample", OPTIONAL)  /* of omitted contents; see base/sample.h */       \
	ROW(size, checksum, "checksum", OPTIONAL)

#define LAUNCH_SIZE_FIELDS(ROW)                                                                    \
	ROW(dimensions, grid, "grid", REQUIRED)                                                    \
	ROW(dimensions, block, "block", REQUIRED)                                                  \
	ROW(dimensions, cluster, "cluster", OPTIONAL)                                              \
	ROW(int, shared, "shared", OPTIONAL)

#define LAUNCH_ATTRIBUTE_FIELDS(ROW)                                                               \
	ROW(flag, cooperative, "cooperative", OPTIONAL)                                            \
	ROW(flag, varies, "varies", OPTIONAL) /* another run may not launch this kernel */         \
	ROW(text, hints, "hints", OPTIONAL)   /* attributes that affect only speed */

#define LAUNCH_FIELDS(ROW) LAUNCH_SIZE_FIELDS(ROW) LAUNCH_ATTRIBUTE_FIELDS(ROW)

#define SCHEDULE_FIELDS(ROW)                                                                       \
	ROW(text, search, "search", OPTIONAL)                                                      \
	ROW(origin, origin, "origin", LABEL)                                                       \
	ROW(text, body, "body", LABEL) /* a digest of the test's code, without its name */         \
	ROW(text, unstable, "unstable", OPTIONAL) /* why it may differ from run to run */          \
	ROW(flag, steady_operations, "steady_operations", LABEL) /* see ptx/arithmetic.h */        \
	ROW(flag, steady_constants, "steady_constants", LABEL)                                     \
	ROW(flag, indirect, "indirect", LABEL) /* a kernel reaches a buffer in a roundabout way */ \
	ROW(flag, incomplete, "incomplete", OPTIONAL) /* its process was killed */

/* The types. A field that is absent is all zeros. */
#define FIELD_MEMBER(type, member, key, rule) FIELD_MEMBER_##type(member);
#define FIELD_MEMBER_text(member) const char *member
#define FIELD_MEMBER_flag(member) bool member
#define FIELD_MEMBER_int(member) uint32_t member  /* up to 2^31 - 1 */
#define FIELD_MEMBER_size(member) uint64_t member /* up to 2^48 */
#define FIELD_MEMBER_dimensions(member) uint32_t member[3]
#define FIELD_MEMBER_dtype(member) enum dtype member
#define FIELD_MEMBER_strings(member) struct strings member /* in a capture, from its arena */
#define FIELD_MEMBER_code(member) struct span member       /* written as text where it is short */
#define FIELD_MEMBER_bytes(member) struct span member
#define FIELD_MEMBER_origin(member) struct origin member

#endif
