#include "launch/coverage.h"

#include "launch/device_link.h"

bool coverage_update(struct coverage *coverage, struct device *device, uint64_t function)
{
	if (coverage->blocks.count && !coverage->unexecuted)
		return true;
	wire_put_number(device_begin(device, CALL_COVERAGE), function);
	device_exchange(device, CALL_SECONDS);
	struct span bytes = wire_get_span(&device->reply);
	struct cpu_basic_block block;

	if (!device_end(device))
		return false;
	coverage->unexecuted = 0;
	for (size_t i = 0; i < bytes.size / sizeof block; i++) {
		memcpy(&block, bytes.data + i * sizeof block, sizeof block);
		if (i == coverage->blocks.count)
			VEC_PUSH(coverage->blocks, block);
		coverage->blocks.items[i].has_run |= block.has_run;
		coverage->unexecuted += !coverage->blocks.items[i].has_run && block.last_line;
	}
	return true;
}
