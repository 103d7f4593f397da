#include "recorder/journal_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool journal_open(struct journal_reader *reader, const char *path, struct error *error)
{
	struct journal_header header = { 0 };
	struct stat status = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool ok = fd >= 0 && fstat(fd, &status) == 0;

	*reader = (struct journal_reader){ .next = sizeof header };
	if (ok && (size_t)status.st_size >= sizeof header) {
		void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

		ok = data != MAP_FAILED;
		if (ok) {
			reader->file = (struct span){ data, (size_t)status.st_size };
			memcpy(&header, data, sizeof header);
		}
	}
	if (!ok)
		error_format(error, "%s: cannot read: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	reader->ended = header.ended;
	return ok;
}

/* The fields of the event at an offset; absent if there is no whole event there. */
static struct span event_at(struct span file, uint64_t at, struct event_header *header)
{
	if (at > file.size || file.size - at < sizeof *header)
		return (struct span){ 0 };
	memcpy(header, file.data + at, sizeof *header);
	if (header->size < sizeof *header || header->size > file.size - at)
		return (struct span){ 0 };
	return (struct span){ file.data + at + sizeof *header, header->size - sizeof *header };
}

bool journal_next(struct journal_reader *reader)
{
	reader->event.size = 0;
	if (reader->damaged)
		return false;
	reader->fields = event_at(reader->file, reader->next, &reader->event);
	reader->next += reader->event.size;
	reader->damaged =
		reader->fields.data ? reader->event.kind >= EVENT_KINDS : reader->event.size != 0;
	return reader->fields.data && !reader->damaged;
}

static const char *take(struct journal_reader *reader, uint64_t size)
{
	const char *start = reader->fields.data;

	if (size > reader->fields.size) {
		reader->damaged = true;
		return NULL;
	}
	reader->fields = (struct span){ start + size, reader->fields.size - size };
	return start;
}

uint64_t journal_number(struct journal_reader *reader)
{
	const char *bytes = take(reader, 8);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, 8);
	return number;
}

size_t journal_count(struct journal_reader *reader)
{
	uint64_t count = journal_number(reader);

	reader->damaged |= count > reader->fields.size / 8;
	return reader->damaged ? 0 : count;
}

struct span journal_bytes(struct journal_reader *reader)
{
	uint64_t size = journal_number(reader);
	const char *bytes =
		take(reader, size < reader->fields.size ? size / 8 * 8 + 8 : UINT64_MAX);

	reader->damaged |= bytes && bytes[size];
	return reader->damaged ? span_of("") : (struct span){ bytes, size };
}

const char *journal_text(struct journal_reader *reader)
{
	return journal_bytes(reader).data;
}

struct span journal_take_blob(struct journal_reader *reader)
{
	uint64_t at = journal_number(reader);
	struct journal_reader blob = { 0 };

	if (!at)
		return (struct span){ 0 };
	blob.fields = event_at(reader->file, at, &blob.event);
	struct span bytes = journal_bytes(&blob);

	reader->damaged |= blob.damaged || blob.event.kind != EVENT_BLOB;
	return bytes;
}
