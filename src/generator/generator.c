#include "generator/generator.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/machine.h"
#include "base/wire.h"
#include "generator/process.h"
#include "generator/reply.h"
#include "generator/request.h"

#define EXIT_SECONDS 2.0 /* for a dismissed generator to write its coverage data, say */

enum {
	WATCH_MILLISECONDS = 50,
	EXIT_WATCH_MILLISECONDS = 2,
	MOST_REPLY_MIB = 256,
	/* A generator that has answered nothing is given up on after so many crashes. */
	MOST_STRIKES = 24,
	STRIKES_PER_TIMEOUT = 6,
	SHELL_CANNOT_EXECUTE = 126,
	SHELL_NOT_FOUND = 127,
};

struct slot {
	struct process process;
	bool busy;
	bool seasoned; /* this process has answered before */
	size_t task;
	double deadline;
};

struct crew {
	struct draft *draft;
	const struct generator_settings *settings;
	struct generator_tally *tally;
	struct error *error;
	struct slot *slots;
	struct pollfd *watched;
	size_t size, next_task;
	bool answered; /* any process, ever */
	unsigned strikes;
};

static bool ask(struct crew *crew, struct slot *slot)
{
	struct strbuf line = STRBUF_INIT;

	if (!slot->process.pid) {
		slot->seasoned = false;
		if (!process_start(&slot->process, crew->settings->command, crew->error))
			return false;
	}
	request_write(&line, crew->draft->tasks.items[slot->task], slot->task);
	process_ask(&slot->process, &line);
	slot->busy = true;
	slot->deadline = wire_now() + crew->settings->timeout;
	return true;
}

static void finish(struct crew *crew, struct slot *slot)
{
	const struct task *task = crew->draft->tasks.items[slot->task];

	if (shortfall_is_failure(task->kernels.items[0]->shortfall.kind))
		crew->tally->broken++;
	else if (task->changed)
		crew->tally->changed++;
	else
		crew->tally->unchanged++;
	slot->busy = false;
}

static void charge(struct crew *crew, struct slot *slot, enum shortfall_kind kind,
		   const char *message, const char *log)
{
	draft_charge(crew->draft, crew->draft->tasks.items[slot->task], kind, message, log);
	crew->strikes += kind == SHORTFALL_TIMED_OUT ? STRIKES_PER_TIMEOUT : 1;
	finish(crew, slot);
}

/* A process that hangs or talks nonsense is not trusted with another input. */
static void PRINTF_LIKE(4) expel(struct crew *crew, struct slot *slot, enum shortfall_kind kind,
				 const char *format, ...)
{
	struct strbuf message = STRBUF_INIT, log = STRBUF_INIT;
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&message, format, args);
	va_end(args);
	process_stop(&slot->process, &log);
	charge(crew, slot, kind, message.data, log.data);
	strbuf_release(&message);
	strbuf_release(&log);
}

static bool take_reply(struct crew *crew, struct slot *slot, bool exited)
{
	struct strbuf line = STRBUF_INIT;
	struct error error;

	process_pump(&slot->process);
	if (exited) /* once more, to see the end of its output */
		process_pump(&slot->process);
	if (!process_take_reply(&slot->process, &line))
		return false;
	if (reply_apply(crew->draft, crew->draft->tasks.items[slot->task], slot->task,
			strbuf_span(&line), &error)) {
		crew->answered = slot->seasoned = true;
		finish(crew, slot);
	} else {
		expel(crew, slot, SHORTFALL_CRASHED, "the generator's reply is not valid: %s",
		      error.message);
	}
	strbuf_release(&line);
	return true;
}

static bool is_shell_failure(int status)
{
	return WIFEXITED(status) && (WEXITSTATUS(status) == SHELL_CANNOT_EXECUTE ||
				     WEXITSTATUS(status) == SHELL_NOT_FOUND);
}

static bool handle_exit(struct crew *crew, struct slot *slot)
{
	struct strbuf log = STRBUF_INIT;
	bool had_read = process_has_read(&slot->process), ok = true;
	int status = process_stop(&slot->process, &log);
	struct arena *arena = &crew->draft->head.arena;

	if (slot->seasoned && !had_read) /* it went between inputs, which is not this one's doing */
		ok = ask(crew, slot);
	else if (!crew->answered && !had_read && is_shell_failure(status))
		ok = error_set(crew->error, "the generator could not be run: %.*s",
			       (int)strcspn(log.data, "\n"), log.data);
	else if (WIFSIGNALED(status))
		charge(crew, slot, SHORTFALL_CRASHED,
		       arena_printf(
			       arena,
			       "the generator was killed by signal %d (%s) while it worked on this input",
			       WTERMSIG(status), strsignal(WTERMSIG(status))),
		       log.data);
	else
		charge(crew, slot, SHORTFALL_CRASHED,
		       arena_printf(arena, "the generator exited with status %d %s",
				    WEXITSTATUS(status),
				    had_read ? "on its input" : "before it read its input"),
		       log.data);
	strbuf_release(&log);
	return ok;
}

static bool attend(struct crew *crew, struct slot *slot)
{
	/* Asked first, so that all it wrote before it went is read below. */
	bool exited = process_has_exited(&slot->process);

	if (take_reply(crew, slot, exited))
		return true;
	if (exited)
		return handle_exit(crew, slot);
	if (slot->process.output.size > (size_t)MOST_REPLY_MIB << 20)
		expel(crew, slot, SHORTFALL_CRASHED, "the generator's reply is longer than %d MiB",
		      MOST_REPLY_MIB);
	else if (wire_now() > slot->deadline)
		expel(crew, slot, SHORTFALL_TIMED_OUT,
		      "the generator had not answered after %g s%s", crew->settings->timeout,
		      crew->answered ? ""
				     : " (does it end each reply with a newline, and flush it?)");
	return true;
}

static bool may_go_on(struct crew *crew)
{
	struct generator_tally *tally = crew->tally;
	struct arena *arena = &crew->draft->head.arena;
	size_t total = crew->draft->tasks.count;

	if (tally->stopped || crew->next_task == total)
		return false;
	if (!crew->answered && crew->strikes >= MOST_STRIKES)
		tally->stopped =
			"replay stopped early, as the generator kept failing and gave no valid "
			"reply at all";
	else if (100.0 * (double)(tally->changed + tally->broken) >
		 crew->settings->max_changed * (double)total)
		tally->stopped = arena_printf(
			arena,
			"replay stopped early, as more than %g%% of the inputs changed (--max-changed)",
			crew->settings->max_changed);
	return !tally->stopped;
}

static void wait_for_news(struct crew *crew, int milliseconds)
{
	for (size_t i = 0; i < crew->size; i++) {
		const struct process *process = &crew->slots[i].process;

		process_watch(process, &crew->watched[i * PROCESS_STREAMS]);
		/* Its pipes close a moment before it can be waited for. */
		if (process->pid && process->pipes[STDOUT_FILENO] < 0)
			milliseconds = EXIT_WATCH_MILLISECONDS;
	}
	poll(crew->watched, crew->size * PROCESS_STREAMS, milliseconds);
}

/* Gives an idle slot the next input, or else sends its process home. */
static bool employ(struct crew *crew, struct slot *slot)
{
	struct process *process = &slot->process;

	if (may_go_on(crew)) {
		slot->task = crew->next_task++;
		return ask(crew, slot);
	}
	if (!process->pid)
		return true;
	if (process->pipes[STDIN_FILENO] >= 0) {
		process_dismiss(process);
		slot->deadline = wire_now() + EXIT_SECONDS;
	}
	process_pump(process);
	strbuf_release(&process->output);
	if (process_has_exited(process) || wire_now() > slot->deadline)
		process_stop(process, NULL);
	return true;
}

static bool supervise(struct crew *crew)
{
	for (;;) {
		bool running = false;

		for (struct slot *slot = crew->slots; slot < crew->slots + crew->size; slot++) {
			if ((slot->busy && !attend(crew, slot)) ||
			    (!slot->busy && !employ(crew, slot)))
				return false;
			running |= slot->process.pid != 0;
		}
		if (!running)
			return true;
		if (budget_is_spent()) { /* which is no fault of the inputs in hand */
			crew->tally->stopped = "replay stopped early, as --time-budget ran out";
			return true;
		}
		wait_for_news(crew, WATCH_MILLISECONDS);
	}
}

bool generator_run(struct draft *draft, const struct generator_settings *settings, uint64_t jobs,
		   struct generator_tally *tally, struct error *error)
{
	struct crew crew = { .draft = draft, .settings = settings, .tally = tally, .error = error };

	*tally = (struct generator_tally){ 0 };
	jobs = jobs ? jobs : machine_usable_cores();
	crew.size = MIN_OF(jobs, draft->tasks.count);
	crew.slots = xcalloc(crew.size, sizeof *crew.slots);
	crew.watched = xcalloc(crew.size * PROCESS_STREAMS, sizeof *crew.watched);
	bool ok = supervise(&crew);

	for (size_t i = 0; i < crew.size; i++)
		process_stop(&crew.slots[i].process, NULL);
	VEC_EACH (task, draft->tasks) {
		if ((*task)->kernels.items[0]->shortfall.kind != SHORTFALL_STOPPED)
			continue;
		draft_charge(draft, *task, SHORTFALL_STOPPED, tally->stopped, NULL);
		tally->left++;
	}
	free(crew.slots);
	free(crew.watched);
	return ok;
}
