/* fields.h - the members of an outcome, as rows. Private to this folder. */
#ifndef KREPLAY_SHARD_FIELDS_H
#define KREPLAY_SHARD_FIELDS_H

#include <stddef.h>

enum member_type {
	MEMBER_TEXT,     /* const char *, never NULL */
	MEMBER_OPTIONAL, /* const char * */
	MEMBER_BOOL,
	MEMBER_SMALL, /* unsigned or an enum, below `extra` unless that is 0 */
	MEMBER_KIND,  /* enum finding_kind */
	MEMBER_KINDS, /* a set of those */
	MEMBER_NAMED, /* an enum, stored as one of its `extra` `names` */
	MEMBER_WORD,  /* any 64-bit integer */
	MEMBER_REAL,
	MEMBER_CHARS,   /* char[extra] */
	MEMBER_POINTER, /* to one `list`, or NULL */
	MEMBER_FIXED,   /* `extra` of `list`, in place */
	MEMBER_VEC,     /* a VEC of `list`; only directly in an outcome, which frees it */
	MEMBER_ARRAY,   /* a pointer to as many of `list` as the size_t at offset `extra` says */
};

struct member {
	const char *key;
	enum member_type type;
	size_t offset;
	const struct member_list *list;
	size_t extra;
	const char *const *names;
};

struct member_list {
	size_t size;
	const struct member *members; /* ends in one without a key */
};

extern const struct member_list outcome_members;

#endif
