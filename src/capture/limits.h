/* limits.h - how large the parts of a capture may be. docs/reference/capture-format.md lists these
 * with the others.
 */
#ifndef KREPLAY_CAPTURE_LIMITS_H
#define KREPLAY_CAPTURE_LIMITS_H

enum {
	RECORD_MOST_MIB = 256,
	FILE_MOST_MIB = 1024, /* a loose file, a header or a benchmark's */
	BLOB_MOST_MIB = 4096,
	MOST_EXPANDED = 1000 * 1000, /* kernels and launches that a capture's spaces make */
};

#endif
