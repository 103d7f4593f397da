/* evidence.h - what a finding carries so that reports can group it and show it.
 *
 * Arrays of two hold base, then head. Strings live in the outcome's arena and may be foreign.
 */
#ifndef KREPLAY_FINDING_EVIDENCE_H
#define KREPLAY_FINDING_EVIDENCE_H

#include <stdbool.h>
#include <stddef.h>

#include "cuda/resources.h"
#include "finding/names.h"

/* What an edit is about, the likeliest to matter first. Each row: identifier, and its words. */
#define EDIT_TOPICS(ROW)                                                                           \
	ROW(TOPIC_LOST_BARRIER, "a barrier was removed")                                           \
	ROW(TOPIC_BARRIER, "a barrier changed")                                                    \
	ROW(TOPIC_MOVED_BARRIER, "a barrier moved")                                                \
	ROW(TOPIC_NEW_BARRIER, "a barrier was added")                                              \
	ROW(TOPIC_BOUND, "a bound or condition changed")                                           \
	ROW(TOPIC_OPERATOR, "an operator changed")                                                 \
	ROW(TOPIC_TYPE, "a type changed")                                                          \
	ROW(TOPIC_CALL, "a call changed")                                                          \
	ROW(TOPIC_NUMBER, "a constant changed")                                                    \
	ROW(TOPIC_REWRITE, "an expression was rewritten")                                          \
	ROW(TOPIC_NEW_LINE, "a line was added")                                                    \
	ROW(TOPIC_LOST_LINE, "a line was removed")                                                 \
	ROW(TOPIC_MOVED_LINE, "a line moved")                                                      \
	ROW(TOPIC_NAME, "a name changed")                                                          \
	ROW(TOPIC_SIGNATURE, "the signature changed")                                              \
	ROW(TOPIC_RENUMBERING, "a variable was renumbered")                                        \
	ROW(TOPIC_COMMENT, "a comment changed")

#define TOPIC_ENUM(id, words) id,
/* An edit that is not of a line, such as one of the options, has none. */
enum edit_topic { TOPIC_NONE, EDIT_TOPICS(TOPIC_ENUM) TOPIC_COUNT };
extern const char *const edit_topic_words[TOPIC_COUNT];

static inline bool topic_is_barrier(enum edit_topic topic)
{
	return topic >= TOPIC_LOST_BARRIER && topic <= TOPIC_NEW_BARRIER;
}

/* One way in which a kernel's inputs changed, at the first place where they did. */
struct source_edit {
	const char *pattern; /* equal for edits that differ only in names and numbers */
	const char *summary; /* a few words, such as "lidx1 -> lidx0" */
	/* NULL or zero where they do not apply: */
	const char *text[2]; /* the line, cut to the part around the change */
	unsigned line[2];    /* for a line that one side lacks, where it would stand there */
	const char *header;  /* the one that it is in */
	const char *file;    /* in the repository, if head's line is one of that file */
	enum edit_topic topic;
	bool quotes_words; /* the summary is the changed words themselves */
};

struct source_line {
	const char *file; /* a header, or the file behind PTX; NULL for the kernel's own source */
	unsigned line;
	const char *text;
};

/* Head's changed lines that have code of their own, and that no input reached. */
struct unexecuted {
	const struct source_line *lines;
	size_t count;
};

/* What became of a built kernel on one architecture. */
struct arch_change {
	const char *arch;   /* "sm_80"; for PTX, "compute_80" */
	const char *change; /* in words */
	const struct resources *base_resources, *head_resources; /* both or neither */
	double occupancy[2]; /* from 0 to 1; negative if it is not known */
};

struct graph_node {
	const char *name;
	enum node_state state;
	size_t set;          /* from 1, shared across sides by launches that stand for each other */
	const size_t *after; /* the nodes that last wrote its buffers */
	size_t after_count;
};

struct launch_graph {
	const struct graph_node *nodes; /* in the order of launching */
	size_t count;
};

/* Each row: identifier, key in the page's data. */
#define LISTINGS(ROW) ROW(SOURCE, "source") ROW(HEADER, "header") ROW(PTX, "ptx") ROW(SASS, "sass")

#define LISTING_ENUM(id, key) LISTING_##id,
enum listing { LISTINGS(LISTING_ENUM) LISTING_COUNT };

/* What only the HTML page has room for. */
struct html_detail {
	const char *listings[LISTING_COUNT][2]; /* each may be NULL */
	const char *no_sass;                    /* why there is none; or NULL */
	struct launch_graph graphs[2];          /* of a schedule */
};

#endif
