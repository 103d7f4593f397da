/* sass_common.c - what the families of machine code encode alike. */
#include "base/alloc.h"
#include "binary/sass.h"

unsigned sass_access_size(unsigned code)
{
	static const uint8_t sizes[8] = { 1, 1, 2, 2, 4, 8, 16, 16 };

	return sizes[code % COUNT_OF(sizes)];
}

struct formula sass_special_register(unsigned number)
{
	enum { LANE = 0x00, THREAD_X = 0x21, THREAD_Z = 0x23 };

	if (number != LANE && (number < THREAD_X || number > THREAD_Z))
		return (struct formula){ FORMULA_UNKNOWN };
	return (struct formula){ .kind = FORMULA_AT_MOST,
				 .a = term_of_number(number == LANE ? 31 : 1023) };
}
