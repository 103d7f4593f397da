/* markdown.h - an outcome as GitHub-flavoured Markdown, for the step summary. */
#ifndef KREPLAY_REPORT_MARKDOWN_H
#define KREPLAY_REPORT_MARKDOWN_H

#include "base/strbuf.h"

struct outcome;

/* Keeps *out within `limit` bytes, which must be at least 60,000, and counts what it leaves out.
 * The result is valid UTF-8, and no foreign text in it is markup, a link or a mention. */
void markdown_add_report(struct strbuf *out, const struct outcome *outcome, size_t limit);

#endif
