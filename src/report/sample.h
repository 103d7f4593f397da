/* sample.h - the lines that show a group's example: its edits, or its finding's detail. */
#ifndef KREPLAY_REPORT_SAMPLE_H
#define KREPLAY_REPORT_SAMPLE_H

#include "base/strbuf.h"
#include "report/groups.h"

/* Adds one side of an edit as "-  12 | text", without a line end, and sets *marks to as many
 * characters, which are '^' under those of changed words and blank elsewhere. */
void sample_add_side(struct strbuf *out, struct strbuf *marks, const struct source_edit *edit,
		     int side);

/* What follows the edits: lines that they do not repeat, or NULL. */
const char *sample_detail(const struct group *group);

/* Adds it all as plain lines, with carets. */
void sample_add(struct strbuf *out, const struct group *group);

/* Adds "name in schedule". */
void sample_add_name(struct strbuf *out, const struct finding *finding);
/* Adds " (+12% global bytes)" for the finding's largest rise, if it has a notable one. */
void sample_add_rise(struct strbuf *out, const struct finding *finding);
/* Adds "5 kernels changed along with these launches", and the largest rise among those that follow
 * the group. */
void sample_add_followers(struct strbuf *out, const struct groups *groups,
			  const struct group *leader);
/* Adds the names of the example and of further members, `most` in all, and counts the rest. */
void sample_add_names(struct strbuf *out, const struct group *group, size_t most);

#endif
