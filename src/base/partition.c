#include "base/partition.h"

#include <ctype.h>
#include <stdlib.h>

/* 0 unless the text is a number in range, and then `after`. */
static unsigned take_number(const char **text, char after)
{
	char *end;
	unsigned long number = strtoul(*text, &end, 10);

	if (!isdigit((unsigned char)**text) || *end != after || number > MOST_PARTITIONS)
		return 0;
	*text = end + 1;
	return (unsigned)number;
}

bool partition_parse(struct partition *partition, const char *text, struct error *error)
{
	partition->index = take_number(&text, '/');
	partition->count = partition->index ? take_number(&text, '\0') : 0;
	return (partition->index && partition->index <= partition->count) ||
	       error_set(error, "expected I/N with 1 <= I <= N <= %d", MOST_PARTITIONS);
}
