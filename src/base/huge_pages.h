/* huge_pages.h - for memory that will all be touched, where small pages' faults cost the most. */
#ifndef KREPLAY_BASE_HUGE_PAGES_H
#define KREPLAY_BASE_HUGE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>

static inline void ask_for_huge_pages(void *bytes, uint64_t size)
{
	enum { HUGE_PAGE = 2 << 20 };
	uint64_t skipped = -(uintptr_t)bytes % HUGE_PAGE;

	if (size >= skipped + HUGE_PAGE)
		madvise((char *)bytes + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE,
			MADV_HUGEPAGE);
}

#endif
