#include "base/budget.h"

#include <math.h>

#include "base/wire.h"

#define RESERVED_SHARE 0.05
#define MOST_RESERVED_SECONDS 10.0

static double deadline = INFINITY, length;

void budget_start(double seconds)
{
	length = seconds;
	deadline = seconds > 0 ? wire_now() + seconds -
					 fmin(seconds * RESERVED_SHARE, MOST_RESERVED_SECONDS)
			       : INFINITY;
}

bool budget_is_set(void)
{
	return isfinite(deadline);
}

double budget_left(void)
{
	return fmax(deadline - wire_now(), 0);
}

bool budget_is_half_spent(void)
{
	return budget_left() < length / 2;
}

bool budget_is_spent(void)
{
	return budget_left() == 0;
}
