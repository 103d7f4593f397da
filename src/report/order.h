/* order.h - puts groups in order of consequence, and kernels under the schedules that explain them.
 */
#ifndef KREPLAY_REPORT_ORDER_H
#define KREPLAY_REPORT_ORDER_H

struct groups;
struct outcome;

/* Sorts them, and sets `follows`, `followers`, `explains_failure` and `costliest`. */
void groups_arrange(struct groups *groups, const struct outcome *outcome);

#endif
