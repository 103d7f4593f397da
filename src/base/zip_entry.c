/* An entry's data follows its local header: 30 bytes, a name and an extra field. A writer that
 * cannot seek sets a flag, and gives the CRC and the sizes only after the data. */
#include "base/zip_entry.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/mapping.h"

enum {
	FLAGS_AT = 6,
	CRC_AT = 14,
	PACKED_SIZE_AT = 18,
	NAME_SIZE_AT = 26,
	EXTRA_SIZE_AT = 28,
	HEADER_SIZE = 30,
	FLAG_DATA_DESCRIPTOR = 1 << 3,
};

/* libarchive tells where the data is, but not where its header is. Absent if there is none. */
static struct span header_before(struct span zip, size_t offset)
{
	for (size_t between = 0; between <= UINT16_MAX && HEADER_SIZE + between <= offset;
	     between++) {
		struct span header = span_slice(zip, offset - between - HEADER_SIZE, HEADER_SIZE);

		if (span_starts(header, "PK\3\4") &&
		    between == span_number_at(header, NAME_SIZE_AT, 2) +
				       span_number_at(header, EXTRA_SIZE_AT, 2))
			return header;
	}
	return (struct span){ 0 };
}

/* Empty unless the entry's own header gives its size and its CRC. */
static struct span deflated_data(struct span zip, size_t offset, uint64_t *crc)
{
	struct span header = header_before(zip, offset);

	*crc = span_number_at(header, CRC_AT, 4);
	/* A CRC of zero leaves it to the central directory. */
	if (!*crc || span_number_at(header, FLAGS_AT, 2) & FLAG_DATA_DESCRIPTOR)
		return (struct span){ 0 };
	return span_slice(zip, offset, span_number_at(header, PACKED_SIZE_AT, 4));
}

/* libdeflate cannot stop early. */
bool zip_entry_starts(struct span zip, size_t offset, const char *start)
{
	char first[16];
	uint64_t crc;
	struct span packed = deflated_data(zip, offset, &crc);
	z_stream stream = { .next_in = (const Bytef *)packed.data,
			    .avail_in = (uInt)packed.size,
			    .next_out = (Bytef *)first,
			    .avail_out = sizeof first };

	if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		die("out of memory");
	inflate(&stream, Z_NO_FLUSH);
	inflateEnd(&stream);
	return span_starts((struct span){ first, sizeof first - stream.avail_out }, start);
}

bool zip_entry_inflate(struct span zip, size_t offset, char *output, size_t size)
{
	uint64_t crc;
	struct span packed = deflated_data(zip, offset, &crc);

	if (!packed.size)
		return false;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	size_t taken;

	if (!inflater)
		die("out of memory");
	bool whole = libdeflate_deflate_decompress_ex(inflater, packed.data, packed.size, output,
						      size, &taken, NULL) == LIBDEFLATE_SUCCESS &&
		     taken == packed.size;

	libdeflate_free_decompressor(inflater);
	file_map_forget(packed);
	return whole && libdeflate_crc32(0, output, size) == crc;
}
