/* assembler.c - the one door to nvJitLink, which is loaded only if PTX has to be assembled. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker/protocol.h"
#include "worker/roles.h"

enum { JITLINK_SUCCESS = 0, JITLINK_UNRECOGNIZED_OPTION = 1, JITLINK_INPUT_PTX = 2 };
typedef struct jitlink *link_t;

/* Each row: name without "nvJitLink", parameters. All return an nvJitLinkResult. */
#define JITLINK_CALLS(ROW)                                                                         \
	ROW(Create, (link_t * link, uint32_t option_count, const char **options))                  \
	ROW(Destroy, (link_t * link))                                                              \
	ROW(AddData, (link_t link, int type, const void *data, size_t size, const char *name))     \
	ROW(Complete, (link_t link))                                                               \
	ROW(GetLinkedCubinSize, (link_t link, size_t * size))                                      \
	ROW(GetLinkedCubin, (link_t link, char *cubin))                                            \
	ROW(GetErrorLogSize, (link_t link, size_t * size))                                         \
	ROW(GetErrorLog, (link_t link, char *log))                                                 \
	ROW(GetInfoLogSize, (link_t link, size_t * size))                                          \
	ROW(GetInfoLog, (link_t link, char *log))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define JITLINK_FIELD(name, parameters) int(*name) parameters;
static struct {
	JITLINK_CALLS(JITLINK_FIELD)
	char *path;
	bool loaded;
} jitlink;

void assembler_open(const char *library_path)
{
	jitlink.path = *library_path ? strdup(library_path) : NULL;
}

/* Early CUDA 12 releases export only names with a version. */
static void *find_call(void *library, const char *name)
{
	char versioned[64];
	void *call = dlsym(library, name);

	snprintf(versioned, sizeof versioned, "__%s_12_0", name);
	return call ? call : dlsym(library, versioned);
}

static bool load(void)
{
	if (jitlink.loaded || !jitlink.path)
		return jitlink.loaded;
	void *library = dlopen(jitlink.path, RTLD_NOW);

#define JITLINK_FIND(name, parameters) &&(jitlink.name = find_call(library, "nvJitLink" #name))
	jitlink.loaded = library JITLINK_CALLS(JITLINK_FIND);
	return jitlink.loaded;
}

static void put_output(struct wire *reply, link_t link, int (*get_size)(link_t, size_t *),
		       int (*get)(link_t, char *))
{
	size_t size = 0;

	if (!link || !get_size || get_size(link, &size) != JITLINK_SUCCESS)
		size = 0;
	char *room = wire_put_room(reply, size);

	if (room && size && get(link, room) != JITLINK_SUCCESS)
		abort();
}

/* Releases that have no cache refuse the option that turns it off. */
static bool create(link_t *link, const char **options, size_t count)
{
	options[count] = "-no-cache";
	int result = jitlink.Create(link, (uint32_t)count + 1, options);

	if (result != JITLINK_UNRECOGNIZED_OPTION)
		return result == JITLINK_SUCCESS;
	if (*link)
		jitlink.Destroy(link);
	return jitlink.Create(link, (uint32_t)count, options) == JITLINK_SUCCESS;
}

void assembler_answer(const char *name, struct span ptx, const char **options, size_t option_count,
		      struct wire *reply)
{
	link_t link = NULL;
	bool ok = load() && create(&link, options, option_count) &&
		  jitlink.AddData(link, JITLINK_INPUT_PTX, ptx.data, ptx.size + 1, name) ==
			  JITLINK_SUCCESS &&
		  jitlink.Complete(link) == JITLINK_SUCCESS;

	wire_put_number(reply, ok ? JOB_OK : jitlink.loaded ? JOB_REJECTED : JOB_NO_TOOL);
	if (ok)
		put_output(reply, link, jitlink.GetInfoLogSize, jitlink.GetInfoLog);
	else
		put_output(reply, link, jitlink.GetErrorLogSize, jitlink.GetErrorLog);
	wire_put_text(reply, "");
	put_output(reply, ok ? link : NULL, jitlink.GetLinkedCubinSize, jitlink.GetLinkedCubin);
	wire_put_number(reply, 0);
	if (link)
		jitlink.Destroy(&link);
}
