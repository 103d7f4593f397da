#include "base/cleanup.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGALRM, SIGXCPU,
				     SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL };

/* Changed only while signals are held, so the handler never sees them half-made. */
static char tempdir[PATH_MAX], provisional[PATH_MAX];
static VEC(pid_t) children;
static pid_t owner;

static void clean_up(void)
{
	sigset_t before;

	if (getpid() != owner)
		return;
	cleanup_hold_signals(&before);
	VEC_EACH (child, children)
		if (kill(-*child, SIGKILL) != 0)
			kill(*child, SIGKILL);
	VEC_EACH (child, children)
		waitpid(*child, NULL, 0);
	children.count = 0;
	close(STDIN_FILENO); /* so that a descriptor is free */
	if (tempdir[0])
		folder_remove(tempdir);
	tempdir[0] = '\0';
	provisional_end(false);
	cleanup_resume_signals(&before);
}

static void on_fatal_signal(int number)
{
	clean_up();
	raise(number); /* SA_RESETHAND has restored the default, so the parent sees the signal */
}

static void on_failed_write(int number)
{
	(void)number;
}

void cleanup_install(void)
{
	struct sigaction fatal = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };
	/* The write then fails with an error. SIG_IGN would do that too, but children inherit it.
	 */
	struct sigaction harmless = { .sa_handler = on_failed_write, .sa_flags = SA_RESTART };

	owner = getpid();
	atexit(clean_up);
	sigfillset(&fatal.sa_mask);
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
		struct sigaction old;

		sigaction(fatal_signals[i], &fatal, &old);
		if (fatal_signals[i] == SIGHUP && old.sa_handler == SIG_IGN) /* nohup */
			sigaction(SIGHUP, &old, NULL);
	}
	sigaction(SIGPIPE, &harmless, NULL);
	sigaction(SIGXFSZ, &harmless, NULL);
	signal(SIGCHLD, SIG_DFL); /* if ignored, children could not be waited for */
}

/* Sets errno on failure. */
static bool create_unique(char path[PATH_MAX], const char *parent, const char *prefix)
{
	char absolute[PATH_MAX];
	sigset_t before;

	cleanup_hold_signals(&before);
	bool ok = realpath(parent, absolute) &&
		  snprintf(path, PATH_MAX, "%s/%sXXXXXX", absolute, prefix) < PATH_MAX &&
		  mkdtemp(path);

	if (!ok)
		path[0] = '\0';
	cleanup_resume_signals(&before);
	return ok;
}

static bool create_tempdir(struct error *error)
{
	const char *parent = environment_get("TMPDIR", "/tmp");

	if (!folder_create(parent, error))
		return error_prefix(error, "no place for temporary files (set TMPDIR): ");
	return create_unique(tempdir, parent, "kreplay-") ||
	       error_set(error, "%s: cannot create a temporary folder (set TMPDIR): %s", parent,
			 strerror(errno));
}

char *tempdir_make(struct arena *arena, const char *label, struct error *error)
{
	static unsigned made;

	if (!tempdir[0] && !create_tempdir(error))
		return NULL;
	char *path = arena_printf(arena, "%s/%s-%u", tempdir, label, ++made);

	return folder_create(path, error) ? path : NULL;
}

char *provisional_make(struct arena *arena, const char *parent, const char *prefix,
		       struct error *error)
{
	if (provisional[0])
		BUG("two provisional folders");
	if (create_unique(provisional, parent, prefix))
		return arena_printf(arena, "%s/%s", parent, path_name(provisional));
	error_format(error, "%s: cannot create a folder: %s", parent, strerror(errno));
	return NULL;
}

void provisional_end(bool keep)
{
	sigset_t before;

	cleanup_hold_signals(&before);
	if (provisional[0] && !keep)
		folder_remove(provisional);
	provisional[0] = '\0';
	cleanup_resume_signals(&before);
}

void cleanup_watch_child(pid_t child)
{
	VEC_PUSH(children, child);
}

void cleanup_forget_child(pid_t child)
{
	VEC_EACH (watched, children)
		if (*watched == child)
			*watched = children.items[--children.count];
}
