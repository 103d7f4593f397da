/* markup.h - foreign text in GitHub-flavoured Markdown, as valid UTF-8 that is never markup, a link
 * or a mention. Long texts are cut. */
#ifndef KREPLAY_REPORT_MARKUP_H
#define KREPLAY_REPORT_MARKUP_H

#include "base/strbuf.h"

/* These go inside a line, which the caller has begun with text of its own. */
void markup_add_text(struct strbuf *out, const char *text);
void markup_add_name(struct strbuf *out, const char *name);

void markup_add_code_block(struct strbuf *out, const char *language, const char *text);
/* Adds nothing if the text is NULL or empty. */
void markup_add_paragraph(struct strbuf *out, const char *label, const char *text);

#endif
