/* finding.h - one finding. Each member is a row, from which the struct and its form in a shard
 * derive. A row's type is one of the FINDING_MEMBER_ macros below.
 *
 * Members are NULL or zero where they do not apply. Reports show `message` and `detail`, and decide
 * by the other members alone.
 */
#ifndef KREPLAY_FINDING_FINDING_H
#define KREPLAY_FINDING_FINDING_H

#include "base/arena.h"
#include "capture/origin.h"
#include "cuda/cpu_device.h"
#include "cuda/resources.h"
#include "finding/changed_entry.h"
#include "finding/evidence.h"
#include "launch/families.h"

/* The CPU device's counts, on base and on head. */
struct cost {
	uint64_t base[CPU_COUNT_KINDS], head[CPU_COUNT_KINDS];
	bool sampled;
};

/* clang-format off */
/* What it is about. */
#define FINDING_IDENTITY(ROW) \
	ROW(KIND, kind) \
	ROW(ENUM, subject, subject, SUBJECT_COUNT) \
	ROW(TEXT, name)                        /* of the kernel, schedule, file or benchmark */ \
	ROW(OPTIONAL, symbol)                  /* the name, before it was demangled */ \
	ROW(OPTIONAL, signature)               /* a kernel's demangled name, with parameters */ \
	ROW(OPTIONAL, template_name)           /* of which that kernel is an instance */ \
	ROW(OPTIONAL, schedule) \
	ROW(OPTIONAL, base)                    /* a kernel's id */ \
	ROW(OPTIONAL, head) \
	ROW(ORIGIN, origin) \
	ROW(OPTIONAL, pair)                    /* for `merge`: which pair of kernels */ \
	ROW(OPTIONAL, counted_in)              /* and the schedule that gave its cost */

/* What reports show, and group it by. */
#define FINDING_EVIDENCE(ROW) \
	ROW(TEXT, message)                     /* one line, without the kind or name */ \
	ROW(OPTIONAL, gist)                    /* a few fixed words for its cause */ \
	ROW(NAMED, reason, reason) \
	ROW(NAMED, inputs, family)             /* on which an `edge` shows */ \
	ROW(BOOL, uncompared)                  /* `code` that could not be compared */ \
	ROW(OPTIONAL, detail)                  /* a few lines of a diff, or of a log */ \
	ROW(BOOL, detail_is_log) \
	ROW(OPTIONAL, complaint)               /* the log's first, without its place */ \
	ROW(POINTER, base_resources, resources) \
	ROW(POINTER, head_resources, resources) \
	ROW(ARRAY, archs, arch_change, arch_count) /* where a built kernel differs */ \
	ROW(ARRAY, entries, changed_entry, entry_count) /* of a loose file */ \
	ROW(POINTER, cost, cost) \
	ROW(ARRAY, edits, source_edit, edit_count) \
	ROW(POINTER, unexecuted, unexecuted)   /* NULL if that is not known */ \
	ROW(OPTIONAL, narrowed)                /* which offset went from 64 bits to 32 */ \
	ROW(OPTIONAL, fusions)                 /* a line for each fusion or split */ \
	ROW(BOOL, fused)                       /* not all of those are splits */ \
	ROW(BOOL, reshaped)                    /* launches came, went or changed size */ \
	ROW(BOOL, renamed)                     /* `added`, but base has it under another name */ \
	ROW(WORD, base_launches)               /* of a `schedule` finding */ \
	ROW(WORD, head_launches) \
	ROW(POINTER_AS, html_detail, html_detail, "exhibit") \
	ROW(REAL_PAIR, occupancy)              /* on base and head, from 0 to 1 */ \
	ROW(BOOL, has_occupancy) \
	ROW(REAL, change)                      /* head / base - 1 */ \
	ROW(BOOL, has_change)

/* What the policy reads, beside the kind and subject. The last three are for `unclear`. */
#define FINDING_FOR_POLICY(ROW) \
	ROW(BOOL, advisory)                    /* reported, but fails under no list */ \
	ROW(BOOL, gated)                       /* past --count-threshold: only `none` passes */ \
	ROW(KINDS, hides)                      /* the kinds that could not be ruled out */ \
	ROW(BOOL, undone)                      /* work was left, so the run cannot be green */ \
	ROW(BOOL, unread)                      /* to hide even a default kind is an error */

/* The policy's answer. */
#define FINDING_FROM_POLICY(ROW) \
	ROW(BOOL, fails) \
	ROW(BOOL, accepted)                    /* it would fail but for the commit's flags */

#define FINDING_MEMBERS(ROW) \
	FINDING_IDENTITY(ROW) FINDING_EVIDENCE(ROW) FINDING_FOR_POLICY(ROW) FINDING_FROM_POLICY(ROW)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared, not evaluated */
#define FINDING_MEMBER(type, ...) FINDING_MEMBER_##type(__VA_ARGS__);
#define FINDING_MEMBER_TEXT(member) const char *member /* never NULL */
#define FINDING_MEMBER_OPTIONAL(member) const char *member
#define FINDING_MEMBER_BOOL(member) bool member
#define FINDING_MEMBER_WORD(member) uint64_t member
#define FINDING_MEMBER_REAL(member) double member
#define FINDING_MEMBER_REAL_PAIR(member) double member[2]
#define FINDING_MEMBER_KIND(member) enum finding_kind member
#define FINDING_MEMBER_KINDS(member) unsigned member
#define FINDING_MEMBER_ENUM(member, tag, count) enum tag member
#define FINDING_MEMBER_NAMED(member, tag) enum tag member /* of names.h */
#define FINDING_MEMBER_ORIGIN(member) struct origin member
#define FINDING_MEMBER_POINTER(member, tag) const struct tag *member
#define FINDING_MEMBER_POINTER_AS(member, tag, shard_key) const struct tag *member
#define FINDING_MEMBER_ARRAY(member, tag, count) const struct tag *member; size_t count
/* NOLINTEND(bugprone-macro-parentheses) */

struct finding { FINDING_MEMBERS(FINDING_MEMBER) };
/* clang-format on */

/* Makes a compiler's log the detail. */
void finding_set_log(struct finding *finding, const char *log, struct arena *arena);

/* "ns::scale" for "ns::scale<float>"; NULL if the name is not that of a template's instance. */
const char *name_of_template(const char *name, struct arena *arena);

#endif
