/* markdown.h - an outcome as GitHub-flavoured Markdown, for the step summary. */
#ifndef KREPLAY_REPORT_MARKDOWN_H
#define KREPLAY_REPORT_MARKDOWN_H

#include "base/error.h"
#include "base/strbuf.h"

struct outcome;

/* The runner drops a summary of more than 1 MiB whole. */
enum { MARKDOWN_SUMMARY_LIMIT = 1000 * 1000 };

/* Keeps *out within `limit` bytes, which must be at least 60,000, and counts what it leaves out.
 * The result is valid UTF-8, and no foreign text in it is markup, a link or a mention. */
void markdown_add_report(struct strbuf *out, const struct outcome *outcome, size_t limit);

/* Writes the step summary to a file. */
bool markdown_report_write(const char *path, const struct outcome *outcome, struct error *error);

#endif
