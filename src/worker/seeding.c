/* seeding.c - fills memory from a pattern, and checks it against one, without crossing the wire. */
#include "base/huge_pages.h"
#include "base/seed_pattern.h"
#include "worker/driver.h"

/* Small enough to stay in a cache, and large enough to hide the cost of a call to a GPU. */
enum { PIECE = 256 << 10 };

struct patterned {
	CUdeviceptr address; /* of the buffer */
	uint64_t offset, end;
	struct seed_pattern pattern;
};

static char expected[PIECE], found[PIECE];

static void read_request(struct wire *request, struct patterned *range)
{
	range->address = wire_get_number(request);
	range->offset = wire_get_number(request);
	range->end = wire_get_number(request);
	struct span pattern = wire_get_span(request);

	request->broken |= pattern.size != sizeof range->pattern;
	if (request->broken)
		range->end = 0;
	else
		memcpy(&range->pattern, pattern.data, pattern.size);
}

/* Returns the size of the piece at the range's offset. */
static size_t expand_piece(const struct patterned *range)
{
	size_t size = range->end - range->offset < PIECE ? range->end - range->offset : PIECE;

	seed_pattern_expand(&range->pattern, range->offset, expected, size);
	return size;
}

/* The CPU device's memory is used where it lies, which halves the cost. NULL on a GPU. */
static char *on_host(const struct patterned *range)
{
	return driver.cpu_host && range->offset < range->end
		       ? driver.cpu_host(range->address + range->offset, range->end - range->offset)
		       : NULL;
}

CUresult seeding_fill(struct wire *request, struct wire *reply)
{
	struct patterned range;
	CUresult result = CUDA_SUCCESS;

	(void)reply;
	read_request(request, &range);
	char *host = on_host(&range);

	if (host) {
		ask_for_huge_pages(host, range.end - range.offset);
		seed_pattern_expand(&range.pattern, range.offset, host, range.end - range.offset);
		return result;
	}
	for (size_t size; !result && range.offset < range.end; range.offset += size) {
		size = expand_piece(&range);
		result = DRIVER(cuMemcpyHtoD_v2, range.address + range.offset, expected, size);
	}
	return result;
}

CUresult seeding_check(struct wire *request, struct wire *reply)
{
	struct patterned range;
	CUresult result = CUDA_SUCCESS;

	read_request(request, &range);
	for (size_t size; range.offset < range.end; range.offset += size) {
		size = expand_piece(&range);
		const char *host = on_host(&range);

		if (!host)
			result = DRIVER(cuMemcpyDtoH_v2, found, range.address + range.offset, size);
		if (result || memcmp(expected, host ? host : found, size) != 0)
			break;
	}
	wire_put_number(reply, range.offset);
	return result;
}
