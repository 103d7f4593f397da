/* unread.h - findings and notes about the files that a comparison did not read. */
#ifndef KREPLAY_COMPARE_PAIRS_UNREAD_H
#define KREPLAY_COMPARE_PAIRS_UNREAD_H

struct comparison;

void unread_report(struct comparison *comparison);

#endif
