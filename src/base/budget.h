/* budget.h - --time-budget: one clock for the whole run, which every wait heeds. */
#ifndef KREPLAY_BASE_BUDGET_H
#define KREPLAY_BASE_BUDGET_H

#include <stdbool.h>

/* Starts the clock; 0 is no budget. A little is held back for writing the reports. */
void budget_start(double seconds);
bool budget_is_set(void);
/* Seconds, from 0 up; infinite without a budget. */
double budget_left(void);
bool budget_is_spent(void);
bool budget_is_half_spent(void);

#endif
