#include "cpu/run/line_records.h"

#include "cpu/run/block_order.h"
#include "cpu/run/quad.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGEST_CELL_BITS = 4 };
#define CELLS_BYTES (UINT64_C(1) << 31)
#define KEPT_BYTES (UINT64_C(1) << 27)

/* Addresses whose pages come on first use. They are kept from launch to launch, because that first
 * use costs more than all the checking. */
struct reserve {
	void *start;
	uint64_t size;
};

static struct reserve lines, cells;
static _Atomic uint64_t cells_used;
static uint32_t launch;
static bool is_shared;

static void reserve_release(struct reserve *reserve)
{
	if (reserve->start)
		munmap(reserve->start, reserve->size);
	*reserve = (struct reserve){ 0 };
}

static bool reserve_grow(struct reserve *reserve, uint64_t size)
{
	if (size <= reserve->size)
		return true;
	reserve_release(reserve);
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (start == MAP_FAILED)
		return false;
	memory_prefer_huge_pages(start, size);
	*reserve = (struct reserve){ start, size };
	return true;
}

struct line *line_records_begin(uint64_t count)
{
	if (!++launch) {
		reserve_release(&lines);
		launch++;
	}
	cells_used = 0;
	is_shared = false;
	for (uint64_t size = CELLS_BYTES; !cells.start && size >= KEPT_BYTES; size /= 2)
		reserve_grow(&cells, size);
	return reserve_grow(&lines, (count + 1) * sizeof(struct line)) ? lines.start : NULL;
}

bool line_records_end(void)
{
	bool was_enough = cells_used <= cells.size;
	if (lines.size > KEPT_BYTES)
		reserve_release(&lines);
	if (cells_used > KEPT_BYTES)
		reserve_release(&cells);
	return was_enough;
}

void line_records_share(bool several)
{
	is_shared = several;
}

bool line_records_are_shared(void)
{
	return is_shared;
}

static inline uint32_t stamp_at(const struct record *record, unsigned byte)
{
	return record->stamp + ((byte - record->from) >> record->shift);
}

/* For one thread on each side, or for a stamp that stands for several. */
static inline bool precedes(const struct warp *warp, const struct record *earlier, uint32_t theirs,
			    const struct record *mine, uint32_t stamp)
{
	const struct hazards *hazards = warp->block->hazards;
	if (earlier->block != mine->block)
		return block_order_precedes(warp, earlier);
	if (earlier->epoch != mine->epoch || is_past(hazards, theirs, stamp))
		return true;
	/* The store that tells of a fence has the fence's own time. */
	return earlier->kind == RECORD_STRONG_WRITE && warp_of(theirs) < MOST_WARPS &&
	       time_of(theirs) > hazards->floor &&
	       time_of(theirs) <= hazards->known[warp->index][warp_of(theirs)];
}

static inline bool may_conflict(unsigned earlier, unsigned mine)
{
	return earlier == RECORD_WRITE || (mine != RECORD_STRONG_READ && earlier != mine);
}

/* Of several threads that stored one value, the reader is one, or has synchronised with one. */
static bool may_have_written(const struct writers *writers, uint32_t written, uint32_t stamp)
{
	return who_of(written) >= WHO_WARP &&
	       (!writers || (writers->warps & warp_bit(stamp) &&
			     (who_of(stamp) >= WHO_WARP || writers->lanes >> stamp % LANES & 1 ||
			      time_of(written) < time_of(stamp))));
}

/* What passes although it is not in order. */
static bool is_allowed(const struct record *earlier, const struct writers *writers,
		       const struct record *mine, uint32_t stamp)
{
	bool reads_write = earlier->kind == RECORD_WRITE &&
			   (mine->kind == RECORD_READ || mine->kind == RECORD_STRONG_READ);
	if (earlier->block != mine->block)
		return reads_write && block_order_is_several(earlier->block);
	if (reads_write && may_have_written(writers, earlier->stamp, stamp))
		return true;
	/* The warp uses volatile; or it loads a word as one, and one of its lanes stores it. */
	return warp_of(earlier->stamp) == warp_of(stamp) &&
	       (earlier->kind == RECORD_STRONG_WRITE || mine->kind >= RECORD_STRONG_WRITE ||
		(who_of(earlier->stamp) >= WHO_WARP && earlier->kind == RECORD_READ));
}

/* Makes a record stand for another access too, which is not in order with it. */
static inline void join(struct record *earlier, const struct record *mine, uint32_t stamp)
{
	if (earlier->block != mine->block)
		earlier->block = block_order_several(mine->block);
	earlier->stamp = stamps_join(earlier->stamp, stamp);
	earlier->shift = LINE_BITS;
}

/* Zeros for each of the line's cells; NULL if there is no room. */
static void *new_row(const struct line *line, size_t cell_size)
{
	uint64_t size = (LINE_BYTES >> line->cell_bits) * cell_size,
		 start = atomic_fetch_add_explicit(&cells_used, size, memory_order_relaxed);
	return start + size > cells.size ? NULL : memset((char *)cells.start + start, 0, size);
}

static struct record *cells_of(struct line *line, unsigned kind)
{
	if (!line->cells[kind])
		line->cells[kind] = new_row(line, sizeof(struct record));
	return line->cells[kind];
}

/* Before the cell's write is joined with that of `stamp`. */
static void add_writer(struct line *line, unsigned cell, uint32_t stamp)
{
	if (!line->writers && !(line->writers = new_row(line, sizeof(*line->writers))))
		return;
	struct writers *writers = &line->writers[cell];
	uint32_t first = line->cells[RECORD_WRITE][cell].stamp;
	if (who_of(first) < WHO_WARP)
		*writers = (struct writers){ 1u << first % LANES, warp_bit(first) };
	writers->lanes |= 1u << stamp % LANES;
	writers->warps |= warp_bit(stamp);
}

static inline void fill_cell(struct record *cell, const struct record *record, uint32_t stamp)
{
	*cell = *record;
	cell->stamp = stamp;
}

static unsigned cell_bits_for(const struct record *record)
{
	return (unsigned)__builtin_ctz(record->from | record->to | 1u << record->shift |
				       1u << LARGEST_CELL_BITS);
}

static void refine(struct line *line, unsigned bits)
{
	unsigned coarser = line->cell_bits - bits;
	line->cell_bits = (uint8_t)bits;
	for (unsigned kind = 0; kind < RECORD_KINDS; kind++) {
		const struct record *before = line->cells[kind];
		line->cells[kind] = NULL;
		struct record *after = before ? cells_of(line, kind) : NULL;
		for (unsigned i = 0; after && i << bits < LINE_BYTES; i++)
			after[i] = before[i >> coarser];
	}
	const struct writers *writers = line->writers;
	line->writers = writers ? new_row(line, sizeof(*writers)) : NULL;
	for (unsigned i = 0; line->writers && i << bits < LINE_BYTES; i++)
		line->writers[i] = writers[i >> coarser];
}

static void split(struct line *line, unsigned bits)
{
	struct record records[LINE_RECORDS];
	memcpy(records, line->records, sizeof(records));
	for (unsigned i = 0; i < line->count; i++)
		bits = MIN_OF(bits, cell_bits_for(&records[i]));
	memset(line->cells, 0, sizeof(line->cells));
	line->writers = NULL;
	line->is_split = true;
	line->cell_bits = (uint8_t)bits;
	for (const struct record *record = records; record < records + line->count; record++) {
		struct record *row = cells_of(line, record->kind);
		for (unsigned at = record->from; row && at < record->to; at += 1u << bits) {
			struct record *cell = &row[at >> bits];
			/* Writes that overlap are in order; other records may not be. */
			if (cell->site && record->kind != RECORD_WRITE &&
			    (cell->block != record->block ||
			     who_of(cell->stamp) != who_of(stamp_at(record, at))))
				join(cell, record, stamp_at(record, at));
			else
				fill_cell(cell, record, stamp_at(record, at));
		}
	}
}

static bool add_to_cells(const struct warp *warp, struct line *line, const struct record *mine,
			 const struct change *change, struct conflict *conflict)
{
	if (!line->is_split)
		split(line, cell_bits_for(mine));
	else if (cell_bits_for(mine) < line->cell_bits)
		refine(line, cell_bits_for(mine));
	unsigned bits = line->cell_bits, size = 1u << bits;
	struct record *own = mine->kind == RECORD_STRONG_READ ? NULL : cells_of(line, mine->kind);
	for (unsigned at = mine->from; at < mine->to; at += size) {
		uint32_t stamp = stamp_at(mine, at);
		bool is_joint = false;
		for (unsigned kind = 0; kind < RECORD_KINDS; kind++) {
			const struct record *cell =
				line->cells[kind] ? &line->cells[kind][at >> bits] : NULL;
			if (!cell || !cell->site || precedes(warp, cell, cell->stamp, mine, stamp))
				continue;
			is_joint |= kind == mine->kind;
			if (!may_conflict(kind, mine->kind) ||
			    is_allowed(cell, line->writers ? &line->writers[at >> bits] : NULL,
				       mine, stamp))
				continue;
			if (!conflict)
				return false;
			unsigned done = at - mine->from;
			if (!conflict->with.site &&
			    (!change ||
			     memcmp(change->before + done, change->after + done, size) != 0))
				*conflict = (struct conflict){ *cell, at, size };
		}
		if (own && is_joint && mine->kind == RECORD_WRITE)
			add_writer(line, at >> bits, stamp);
		if (own && is_joint)
			join(&own[at >> bits], mine, stamp);
		else if (own)
			fill_cell(&own[at >> bits], mine, stamp);
	}
	return true;
}

/* Whether all that two overlapping records share is in order. */
static inline bool record_precedes(const struct warp *warp, const struct record *earlier,
				   const struct record *mine)
{
	unsigned from = MAX_OF(earlier->from, mine->from),
		 last = MIN_OF(earlier->to, mine->to) - 1u;
	/* Lanes that agree at both ends agree throughout. */
	return precedes(warp, earlier, stamp_at(earlier, from), mine, stamp_at(mine, from)) &&
	       precedes(warp, earlier, stamp_at(earlier, last), mine, stamp_at(mine, last));
}

/* Returns false, having dropped only records that the access replaces, if it needs cells. */
static inline bool add_to_records(const struct warp *warp, struct line *line,
				  const struct record *mine)
{
	struct record *same_bytes = NULL;
	for (unsigned i = line->count; i-- > 0;) {
		struct record *earlier = &line->records[i];
		if (earlier->to <= mine->from || mine->to <= earlier->from)
			continue;
		if (!record_precedes(warp, earlier, mine)) {
			if (may_conflict(earlier->kind, mine->kind))
				return false;
			if (earlier->kind == mine->kind && earlier->from == mine->from &&
			    earlier->to == mine->to)
				same_bytes = earlier;
		} else if (!same_bytes &&
			   (mine->kind == RECORD_WRITE || mine->kind == earlier->kind) &&
			   mine->from <= earlier->from && earlier->to <= mine->to) {
			memmove(earlier, earlier + 1, (--line->count - i) * sizeof(*earlier));
		}
	}
	if (mine->kind == RECORD_STRONG_READ)
		return true;
	if (same_bytes)
		join(same_bytes, mine, mine->stamp);
	else if (line->count < LINE_RECORDS)
		line->records[line->count++] = *mine;
	else
		return false;
	return true;
}

static bool add_to_line(const struct warp *warp, struct line *line, const struct record *mine,
			const struct change *change, struct conflict *conflict)
{
	return (!line->is_split && add_to_records(warp, line, mine)) ||
	       add_to_cells(warp, line, mine, change, conflict);
}

static inline void forget_earlier_launch(struct line *line)
{
	if (line->launch != launch) {
		line->launch = launch;
		line->count = 0;
		line->is_split = false;
	}
}

static inline void enter(struct line *line)
{
	while (is_shared && atomic_flag_test_and_set_explicit(&line->lock, memory_order_acquire))
		sched_yield();
	forget_earlier_launch(line);
}

static inline void leave(struct line *line)
{
	if (is_shared)
		atomic_flag_clear_explicit(&line->lock, memory_order_release);
}

struct record line_records_last_write(struct line *line, unsigned byte)
{
	struct record last = { 0 };
	enter(line);
	if (line->is_split && line->cells[RECORD_WRITE])
		last = line->cells[RECORD_WRITE][byte >> line->cell_bits];
	for (const struct record *record = line->records;
	     !line->is_split && record < line->records + line->count; record++)
		if (record->kind == RECORD_WRITE && record->from <= byte && byte < record->to)
			last = *record;
	leave(line);
	return last;
}

bool line_records_add(const struct warp *warp, struct line *line, const struct record *mine,
		      const struct change *change, struct conflict *conflict)
{
	enter(line);
	bool is_done = add_to_line(warp, line, mine, change, conflict);
	leave(line);
	return is_done;
}

static inline quad words_of(struct record record)
{
	quad words;
	memcpy(&words, &record, sizeof(record));
	return words;
}

#define UNIT(member) words_of((struct record){ .member = 1 })[3]

/* A record is put together in a register. Were its members stored one by one, a load of several
 * would have to wait for all earlier stores, those that miss the cache included. */
static inline quad record_words(const struct stretch_access *access, uint32_t stamp, uint32_t from,
				uint32_t size)
{
	return (quad){ access->block, stamp, access->site,
		       access->epoch * UNIT(epoch) + access->kind * UNIT(kind) +
			       access->shift * UNIT(shift) + from * UNIT(from) +
			       (from + size) * UNIT(to) };
}

/* As add_to_records, for a line of which only the same threads have touched only the same bytes.
 * Returns false, having changed nothing, if it is not such a line. */
static inline bool add_to_own_records(struct line *line, quad mine, uint32_t kind)
{
	enum { LINES_AHEAD = 16 };
	const quad compared = { UINT32_MAX, WHO_MASK, 0, ~(3 * UNIT(kind)) };
	unsigned kept = 0;
	__builtin_prefetch((const void *)((uintptr_t)line + LINES_AHEAD * sizeof(*line)), 1);
	if (line->is_split || line->count == LINE_RECORDS)
		return false;
	for (unsigned i = 0; i < line->count; i++) {
		uint64_t halves[2];
		quad differences;
		memcpy(&differences, &line->records[i], sizeof(differences));
		differences = (differences ^ mine) & compared;
		memcpy(halves, &differences, sizeof(halves));
		if (halves[0] | halves[1] || (line->records[i].kind != RECORD_READ && i != kept++))
			return false;
	}
	kept = kind == RECORD_WRITE ? 0 : kept;
	memcpy(&line->records[kept], &mine, sizeof(mine));
	line->count = (uint8_t)(kept + 1);
	return true;
}

static __attribute__((noinline)) bool add_line_by_line(const struct warp *warp, struct line *table,
						       const struct stretch_access *access,
						       uint64_t at, uint64_t end)
{
	for (uint32_t stamp = access->stamp, size; at < end;
	     at += size, stamp += size >> access->shift) {
		struct line *line = &table[at >> LINE_BITS];
		size = (uint32_t)MIN_OF(end - at, LINE_BYTES - at % LINE_BYTES);
		const quad words = record_words(access, stamp, at % LINE_BYTES, size);
		struct record mine;
		memcpy(&mine, &words, sizeof(words));
		enter(line);
		bool is_done = add_to_own_records(line, words, access->kind) ||
			       add_to_line(warp, line, &mine, NULL, NULL);
		leave(line);
		if (!is_done)
			return false;
	}
	return true;
}

bool line_records_add_stretch(const struct warp *warp, struct line *table,
			      const struct stretch_access *access, uint64_t at, uint64_t end)
{
	if (!is_shared && at % LINE_BYTES == 0 && end - at == LINE_BYTES) {
		struct line *line = &table[at >> LINE_BITS];
		forget_earlier_launch(line);
		if (add_to_own_records(line, record_words(access, access->stamp, 0, LINE_BYTES),
				       access->kind))
			return true;
	}
	return add_line_by_line(warp, table, access, at, end);
}
