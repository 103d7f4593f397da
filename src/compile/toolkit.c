#include "compile/toolkit.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/installer.h"
#include "base/text.h"

/* Where the library lies below a prefix, a site-packages folder, or its own folder. */
static const char *const library_folders[] = {
	".",
	"lib64",
	"lib",
	"targets/*-linux/lib",
	"lib/*-linux-gnu",
	"nvidia/*/lib",
	"cu*/lib",
	"lib*/python3*/*-packages/nvidia/*/lib",
};

/* Where headers lie, from the library's folder. CUDA 12's wheels have a folder each. */
static const char *const header_folders[] = {
	"../include",
	"../targets/*-linux/include",
	"../../cuda_runtime/include",
	"../../cuda_nvcc/include",
	"../../cuda_cccl/include",
};

static int newest_first(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)b, *(const char *const *)a);
}

/* glob(), but only `pattern` is a pattern, and no user database is linked in. */
static void expand(struct arena *arena, const char *folder, const char *pattern,
		   struct strings *found)
{
	const char *step = arena_copy(arena, pattern, strcspn(pattern, "/"));
	const char *rest = pattern + strlen(step);
	struct strings names = { &step, 1, 1 };

	if (strchr(step, '*'))
		folder_names(arena, folder, &names);
	VEC_SORT(names, newest_first);
	VEC_EACH (name, names) {
		const char *path = arena_printf(arena, "%s/%s", folder, *name);
		char real[PATH_MAX];

		if (fnmatch(step, *name, FNM_PERIOD) != 0)
			continue;
		if (*rest)
			expand(arena, path, rest + 1, found);
		else if (realpath(path, real))
			ARENA_PUSH(arena, *found, arena_strdup(arena, real));
	}
}

static const char *expand_first(struct arena *arena, const char *folder, const char *pattern)
{
	struct strings found = { 0 };

	expand(arena, folder, pattern, &found);
	return found.count ? found.items[0] : NULL;
}

static void add_headers(struct toolkit *toolkit, const char *folder)
{
	static const char *const telltales[] = { "cuda_fp16.h", "crt/host_defines.h", "cuda/std",
						 "cccl" };
	const char *cccl = expand_first(&toolkit->arena, folder, "cccl");

	VEC_EACH (known, toolkit->include_folders)
		if (text_equal(*known, folder))
			return;
	for (size_t i = 0; i < COUNT_OF(telltales); i++) {
		if (expand_first(&toolkit->arena, folder, telltales[i])) {
			ARENA_PUSH(&toolkit->arena, toolkit->include_folders, folder);
			break;
		}
	}
	if (cccl)
		ARENA_PUSH(&toolkit->arena, toolkit->include_folders, cccl);
}

static void adopt(struct toolkit *toolkit, const char *nvrtc)
{
	struct arena *arena = &toolkit->arena;
	const char *folder = path_parent(arena, nvrtc);
	/* One site-packages folder can hold CUDA 12's wheels beside CUDA 13's. */
	size_t places = strstr(folder, "/nvidia/cu1") ? 1 : COUNT_OF(header_folders);

	toolkit->nvrtc = nvrtc;
	toolkit->builtins = expand_first(arena, folder, "libnvrtc-builtins.so.*");
	toolkit->jitlink = expand_first(arena, folder, "libnvJitLink.so*");
	if (!toolkit->jitlink)
		toolkit->jitlink =
			expand_first(arena, folder, "../../nvjitlink/lib/libnvJitLink.so*");
	toolkit->include_folders.count = 0;
	for (size_t i = 0; i < places; i++) {
		const char *headers = expand_first(arena, folder, header_folders[i]);

		if (headers)
			add_headers(toolkit, headers);
	}
	/* A distribution's packages: /usr/lib/x86_64-linux-gnu and /usr/include. */
	const char *system = expand_first(arena, folder, "../../include");

	if (system && !toolkit->include_folders.count)
		add_headers(toolkit, system);
}

static void search_below(struct toolkit *toolkit, const char *root)
{
	struct strings libraries = { 0 };

	if (!root || !*root || toolkit->include_folders.count)
		return;
	for (size_t i = 0; i < COUNT_OF(library_folders); i++)
		expand(&toolkit->arena, root,
		       arena_printf(&toolkit->arena, "%s/libnvrtc.so*", library_folders[i]),
		       &libraries);
	VEC_EACH (library, libraries) {
		const char *first = toolkit->nvrtc;

		if (toolkit->include_folders.count || strstr(*library, "/stubs/"))
			continue;
		adopt(toolkit, *library);
		if (first && !toolkit->include_folders.count)
			adopt(toolkit, first);
	}
}

static void search_list(struct toolkit *toolkit, const char *variable, const char *suffix)
{
	const char *list = getenv(variable);

	while (list && *(list += strspn(list, ":"))) {
		int size = (int)strcspn(list, ":");

		search_below(toolkit, arena_printf(&toolkit->arena, "%.*s%s", size, list, suffix));
		list += size;
	}
}

/* The project's own environment comes first, then the one that kreplay's wheel is installed in,
 * then the machine's, and last what was fetched for kreplay alone. */
static void search_machine(struct toolkit *toolkit)
{
	static const char *const variables[][2] = {
		{ "CUDA_HOME", "" },    { "CUDA_PATH", "" },       { "VIRTUAL_ENV", "" },
		{ "CONDA_PREFIX", "" }, { "LD_LIBRARY_PATH", "" }, { "PYTHONPATH", "" },
		{ "PATH", "/.." },      { "HOME", "/.local" },
	};
	static const char *const usual[] = { "usr/local/cuda", "usr/local/cuda-*", "opt/cuda",
					     "usr/local", "usr" };
	struct arena *arena = &toolkit->arena;
	const char *program = expand_first(arena, "/proc/self", "exe");
	const char *prefix = program ? path_parent(arena, path_parent(arena, program)) : "/";
	struct strings roots = { 0 };

	for (size_t i = 0; i < COUNT_OF(variables); i++)
		search_list(toolkit, variables[i][0], variables[i][1]);
	expand(arena, prefix, "lib*/python3*/*-packages", &roots);
	for (size_t i = 0; i < COUNT_OF(usual); i++)
		expand(arena, "/", usual[i], &roots);
	expand(arena, prefix, "lib/kreplay/cuda*", &roots);
	expand(arena, environment_get("HOME", "/"), ".local/lib/kreplay/cuda*", &roots);
	VEC_EACH (root, roots)
		search_below(toolkit, *root);
}

bool toolkit_find(struct toolkit *toolkit, const char *where, struct error *error)
{
	const char *given_by = where ? "--nvrtc" : "KREPLAY_NVRTC";
	char real[PATH_MAX];

	where = where ? where : environment_get("KREPLAY_NVRTC", NULL);
	if (!where && !installer_run("nvrtc", &toolkit->arena, &where, error))
		return error_set(error,
				 "NVRTC could not be installed; see the log above. Check "
				 "cuda-version, or set nvrtc to a CUDA toolkit on this runner");
	if (!where || !*where) {
		search_machine(toolkit);
		return toolkit->nvrtc ||
		       error_set(
			       error,
			       "NVRTC was not found. Say where it is with --nvrtc, or get it with: "
			       "python3 -m pip install --target ~/.local/lib/kreplay/cuda "
			       "'cuda-toolkit[nvrtc,nvjitlink,cudart,crt,cccl]==13.0.*'");
	}
	if (file_is_regular(where) && realpath(where, real))
		adopt(toolkit, arena_strdup(&toolkit->arena, real));
	else
		search_below(toolkit, where);
	return toolkit->nvrtc ||
	       error_set(error, "%s: NVRTC (libnvrtc.so) was not found where %s says", where,
			 given_by);
}

void toolkit_release(struct toolkit *toolkit)
{
	arena_release(&toolkit->arena);
	*toolkit = (struct toolkit){ 0 };
}
