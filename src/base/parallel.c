#include "base/parallel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/machine.h"

struct loop {
	size_t count;
	parallel_fn *work;
	void *context;
	atomic_size_t next;
};

struct thread {
	struct loop *loop;
	unsigned number;
	pthread_t id;
	size_t failed_at; /* the loop's count if it has not failed */
	struct error error;
};

static void *run(void *argument)
{
	struct thread *thread = argument;
	struct loop *loop = thread->loop;

	for (size_t index; (index = loop->next++) < loop->count;) {
		if (!loop->work(loop->context, index, thread->number, &thread->error)) {
			thread->failed_at = index;
			loop->next = loop->count;
		}
	}
	return NULL;
}

bool parallel_for(size_t count, parallel_fn *work, void *context, struct error *error)
{
	struct loop loop = { count, work, context, 0 };
	struct thread threads[MOST_THREADS], *first = threads;
	size_t most = MIN_OF(count, MOST_THREADS), cores = most > 1 ? machine_usable_cores() : 1;
	unsigned started = 1;
	sigset_t all, before;

	for (unsigned i = 0; i < MOST_THREADS; i++)
		threads[i] = (struct thread){ &loop, i, .failed_at = count };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* If one cannot be started, the others do its part. */
	while (started < MIN_OF(most, cores) &&
	       pthread_create(&threads[started].id, NULL, run, &threads[started]) == 0)
		started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	run(&threads[0]);
	for (unsigned i = 1; i < started; i++) {
		pthread_join(threads[i].id, NULL);
		first = threads[i].failed_at < first->failed_at ? &threads[i] : first;
	}
	if (first->failed_at < count)
		*error = first->error;
	return first->failed_at == count;
}
