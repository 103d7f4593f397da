/* signals.h - keeps signals out of a step that must not be left half done. */
#ifndef KREPLAY_BASE_SIGNALS_H
#define KREPLAY_BASE_SIGNALS_H

#include <signal.h>
#include <stddef.h>

static inline void cleanup_hold_signals(sigset_t *before)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, before);
}

static inline void cleanup_resume_signals(const sigset_t *before)
{
	sigprocmask(SIG_SETMASK, before, NULL);
}

#endif
