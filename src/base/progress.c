#include "base/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/environment.h"
#include "base/strbuf.h"
#include "base/wire.h"

/* Seconds. A log's pause doubles from the first to the longest. */
#define TERMINAL_PAUSE 0.2
#define FIRST_LOG_PAUSE 10.0
#define LONGEST_LOG_PAUSE 120.0

enum { RECENT_JOBS = 20 };

static struct {
	struct task {
		size_t expected, done;
		double last; /* when a job last ended, or the first began */
		double pace; /* seconds from one job's end to the next */
	} tasks[PROGRESS_TASK_COUNT];
	enum { UNDECIDED, SILENT, TERMINAL, LOG } audience;
	double pause, due;
	bool drawn;
} progress;

static void decide_audience(void)
{
	if (environment_has_terminal(STDERR_FILENO))
		progress.audience = TERMINAL;
	else
		progress.audience = environment_get("CI", NULL) ? LOG : SILENT;
	progress.pause = progress.audience == TERMINAL ? TERMINAL_PAUSE : FIRST_LOG_PAUSE;
	progress.due = wire_now() + progress.pause;
}

void progress_expect(enum progress_task which, size_t jobs)
{
	struct task *task = &progress.tasks[which];

	if (progress.audience == UNDECIDED)
		decide_audience();
	if (task->done == task->expected)
		task->last = wire_now();
	task->expected += jobs;
}

/* Tasks run side by side, so the slowest tells what is left. */
static void describe(struct strbuf *line)
{
	static const char *const verbs[] = { "compiled", "launched" };
	double left = 0;

	for (int i = 0; i < PROGRESS_TASK_COUNT; i++) {
		const struct task *task = &progress.tasks[i];

		if (task->expected)
			strbuf_printf(line, "%s%s %zu of %zu",
				      line->size ? ", " : "kreplay: ", verbs[i], task->done,
				      task->expected);
		left = MAX_OF(left, task->pace * (double)(task->expected - task->done));
	}
	if (left >= 90)
		strbuf_printf(line, "; about %.0f min left", left / 60);
	else if (left > 0)
		strbuf_printf(line, "; about %.0f s left", MAX_OF(left, 1));
}

/* A line that wrapped could not be redrawn. */
static int terminal_room(void)
{
	struct winsize size = { 0 };

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

void progress_advance(enum progress_task which)
{
	struct strbuf line = STRBUF_INIT;
	struct task *task = &progress.tasks[which];
	double now = wire_now();

	/* The longest compiles come first, so recent jobs tell most about the rest. */
	task->done++;
	task->pace += (now - task->last - task->pace) / (double)MIN_OF(task->done, RECENT_JOBS);
	task->last = now;
	if (progress.audience < TERMINAL || now < progress.due)
		return;
	describe(&line);
	if (progress.audience == TERMINAL) {
		fprintf(stderr, "\r%.*s\033[K", terminal_room(), line.data);
		progress.drawn = true;
	} else {
		fprintf(stderr, "%s\n", line.data);
		progress.pause = MIN_OF(2 * progress.pause, LONGEST_LOG_PAUSE);
	}
	progress.due = now + progress.pause;
	strbuf_release(&line);
}

void progress_clear(void)
{
	if (progress.drawn)
		fputs("\r\033[K", stderr);
	progress.drawn = false;
}
