/* progress.h - tells on standard error how far a long run has come.
 *
 * A terminal gets one line that is redrawn. A log gets a line now and then, if $CI is set.
 */
#ifndef KREPLAY_BASE_PROGRESS_H
#define KREPLAY_BASE_PROGRESS_H

#include <stddef.h>

enum progress_task { PROGRESS_COMPILE, PROGRESS_DEVICE, PROGRESS_TASK_COUNT };

void progress_expect(enum progress_task which, size_t jobs);
void progress_advance(enum progress_task which);
/* Takes the line off the terminal, so that something else can be printed. */
void progress_clear(void);

#endif
