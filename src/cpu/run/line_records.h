/* line_records.h - what a launch has done to a line of global memory.
 *
 * A warp usually touches a stretch of neighbouring bytes, which one record describes. A line has
 * room for three such records. One that needs more is split into cells, with a record of each kind
 * for each.
 */
#ifndef KREPLAY_CPU_RUN_LINE_RECORDS_H
#define KREPLAY_CPU_RUN_LINE_RECORDS_H

#include "cpu/run/stamps.h"

#include <stdatomic.h>

enum { LINE_BITS = 7, LINE_BYTES = 1 << LINE_BITS, LINE_RECORDS = 3 };

enum record_kind {
	RECORD_WRITE,
	RECORD_READ,
	RECORD_STRONG_WRITE, /* an atomic or volatile write */
	RECORD_KINDS,
	RECORD_STRONG_READ =
		RECORD_KINDS, /* an atomic or volatile read, which is checked but not kept */
};

struct record {
	uint32_t block; /* a serial; see block_order.h */
	uint32_t stamp; /* of the thread at `from` */
	uint32_t site;  /* 0 in an empty cell */
	uint8_t epoch;
	uint8_t from, to; /* bytes of the line */
	uint8_t kind : 2;
	uint8_t shift : 3; /* each 2^shift bytes are the next lane's */
};

/* Of threads of one block that stored one value, a bit for each of their lanes and warps. */
struct writers {
	uint32_t lanes, warps;
};

struct line {
	uint32_t launch; /* what it holds is void unless this is the present one */
	atomic_flag lock;
	uint8_t count; /* of records */
	bool is_split;
	uint8_t cell_bits;
	uint64_t unused; /* a line fills one of the processor's */
	union {
		struct record records[LINE_RECORDS];
		struct {
			struct record
				*cells[RECORD_KINDS]; /* NULL while there is none of that kind */
			struct writers
				*writers; /* by cell; NULL until a write stands for several */
		};
	};
};

/* An earlier access that is not in order with the present one. */
struct conflict {
	struct record with; /* its site is 0 if there is none */
	unsigned at, size;  /* bytes of the line */
};

/* What a write will store, and what is there now. Both start at the record's `from`. */
struct change {
	const uint8_t *before, *after;
};

/* Room for the lines of one launch, valid until line_records_end; NULL if there is none. */
struct line *line_records_begin(uint64_t count);
/* Returns false if some lines went unchecked for want of memory. */
bool line_records_end(void);
/* Lines are locked only while several host threads run blocks. */
void line_records_share(bool several);
bool line_records_are_shared(void);

/* The last plain write of a byte by the present launch; its site is 0 if there was none. */
struct record line_records_last_write(struct line *line, unsigned byte);

/* Checks an access against a line, and records it. Without a conflict to fill, it gives up at the
 * first one and returns false. Storing what is already there is none; `change` may be NULL. */
bool line_records_add(const struct warp *warp, struct line *line, const struct record *mine,
		      const struct change *change, struct conflict *conflict);

/* The members of a record that hold for all of its lines. */
struct stretch_access {
	uint32_t block, stamp, site, epoch, kind, shift;
};

/* As line_records_add, for neighbouring bytes of an allocation. It gives up at the first conflict.
 */
bool line_records_add_stretch(const struct warp *warp, struct line *table,
			      const struct stretch_access *access, uint64_t at, uint64_t end);

#endif
