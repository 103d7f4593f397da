/* lines.h - a text file or pipe, a line at a time, without holding all of it.
 *
 * It may be UTF-8 or, with a byte order mark, UTF-16. Lines end in LF, CRLF or CR.
 */
#ifndef KREPLAY_BASE_LINES_H
#define KREPLAY_BASE_LINES_H

#include <stdint.h>

#include "base/strbuf.h"

struct lines {
	int fd;
	struct strbuf text, raw; /* `raw` is UTF-16 that is yet to be decoded */
	size_t start, searched;  /* of the next line, in `text`; no line ends between them */
	size_t longest;
	uint64_t dropped; /* bytes of the file before `text` */
	bool begun, ended, is_utf16, big_endian;
};

enum line_status { LINE_READ, LINE_NONE_LEFT, LINE_TOO_LONG, LINE_UNREADABLE };

/* A line of more than `longest` bytes will be refused. Sets errno on failure. */
bool lines_open(struct lines *lines, const char *path, size_t longest);
/* The line lasts until the next call, has a NUL after it, and may still end in a CR.
 * LINE_UNREADABLE sets errno. */
enum line_status lines_next(struct lines *lines, struct span *line);
/* Where in the file the last line starts; meaningless for UTF-16. */
uint64_t lines_offset(const struct lines *lines, struct span line);
void lines_close(struct lines *lines);

#endif
