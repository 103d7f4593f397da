/* job.h - a build as a compiler's request, and its reply as the build's result. */
#ifndef KREPLAY_COMPILE_JOB_H
#define KREPLAY_COMPILE_JOB_H

#include "base/map.h"
#include "compile/build.h"
#include "compile/cache.h"
#include "compile/pool.h"
#include "compile/settings.h"
#include "compile/toolkit.h"

struct job_context {
	const struct replay_settings *settings;
	struct toolkit toolkit;
	const char *timeout_option; /* the flag that set the compile timeout */
	const char *scratch;        /* the one folder that compilers may write */
	struct arena arena;         /* holds the results */
	const char *compiler;       /* its name; NULL until something has been built */
	struct cache cache;
	struct map trees; /* what cache_key.c has digested, by path */
};

/* Keeps the first name that is not empty. Accepts NULL. */
void job_note_compiler(struct job_context *context, const char *name);

void job_put_setup(struct job_context *context, struct wire *request);
/* Assembles build->ptx if there is some, else compiles the kernel's source. */
bool job_put_request(struct job_context *context, struct build *build, struct wire *request,
		     struct error *error);
void job_take_reply(struct job_context *context, struct build *build,
		    const struct job_outcome *outcome);

#endif
