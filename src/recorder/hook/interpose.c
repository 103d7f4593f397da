#include "recorder/hook/interpose.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "recorder/hook/journal.h"

extern const struct hook *__start_kreplay_hooks[], *__stop_kreplay_hooks[];

__thread const void *hook_caller;

typedef void *dlsym_fn(void *handle, const char *name);
typedef void *dlvsym_fn(void *handle, const char *name, const char *version);

bool hook_is_active(void)
{
	return journal_control() != NULL;
}

/* A sanitizer calls dlsym while it starts, before the C library's functions that it replaces can
 * be used. So what leads up to the real dlsym calls none of them. */
static const char *after_prefix(const char *text, const char *prefix)
{
	for (; *prefix; prefix++, text++)
		if (*text != *prefix)
			return NULL;
	return text;
}

static bool is_c_library(const char *path)
{
	for (; path && *path; path++)
		if (after_prefix(path, "/libc.so") || after_prefix(path, "/libdl.so"))
			return true;
	return false;
}

static const void *dynamic_table(const struct link_map *object, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
		ElfW(Addr) at = entry->d_un.d_ptr;

		if (entry->d_tag == tag) /* the loader relocates these, if it can write them */
			return (void *)(at < object->l_addr ? object->l_addr + at : at);
	}
	return NULL;
}

/* Reads a library's GNU hash table, since the usual way to find dlsym would be dlsym. */
static void *search_library(const struct link_map *object, const char *name)
{
	const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
	const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
	const char *names = dynamic_table(object, DT_STRTAB);
	uint32_t hash = 5381;

	if (!table || !symbols || !names)
		return NULL;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
	const uint32_t *chains = buckets + table[0] - table[1];

	for (uint32_t i = buckets[hash % table[0]]; i; i = chains[i] & 1 ? 0 : i + 1) {
		const char *rest = after_prefix(names + symbols[i].st_name, name);

		if (symbols[i].st_shndx && rest && !*rest)
			return (void *)(object->l_addr + symbols[i].st_value);
	}
	return NULL;
}

static void *loader_function(const char *name, void **cache)
{
	void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);

	for (const struct link_map *object = _r_debug.r_map; !found && object;
	     object = object->l_next)
		if (is_c_library(object->l_name))
			found = search_library(object, name);
	__atomic_store_n(cache, found, __ATOMIC_RELAXED);
	return found;
}

static dlsym_fn *real_dlsym(void)
{
	static void *cache;

	return loader_function("dlsym", &cache);
}

static dlvsym_fn *real_dlvsym(void)
{
	static void *cache;

	return loader_function("dlvsym", &cache);
}

const char *interpose_file_of(const void *address)
{
	Dl_info info;

	return dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

static bool is_ours(const void *address)
{
	Dl_info theirs, ours;

	return dladdr(address, &theirs) && dladdr((void *)is_ours, &ours) &&
	       theirs.dli_fbase == ours.dli_fbase;
}

static void *find_in_loaded(const char *path, const char *name)
{
	void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *found = library ? real_dlsym()(library, name) : NULL;

	/* Left open if it has the symbol, so that the address stays good. */
	if (library && !found)
		dlclose(library);
	dlerror();
	return found && !is_ours(found) ? found : NULL;
}

void *interpose_beside(void *neighbour, const char *name)
{
	return find_in_loaded(interpose_file_of(neighbour), name);
}

void *interpose_libc(const char *name, void **cache)
{
	void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);

	if (!found) {
		found = real_dlsym()(RTLD_NEXT, name);
		__atomic_store_n(cache, found, __ATOMIC_RELAXED);
	}
	return found;
}

void *interpose_next(const char *name, void **cache)
{
	static const char *const libraries[] = { "libcuda.so.1",       "libnvrtc.so.13",
						 "libnvrtc.so.12",     "libnvrtc.so.11.2",
						 "libnvJitLink.so.13", "libnvJitLink.so.12" };
	void *found = interpose_libc(name, cache);

	if (found)
		return found;
	/* A plugin opened with RTLD_LOCAL keeps its libraries out of the global scope. */
	found = find_in_loaded(interpose_file_of(hook_caller), name);
	for (size_t i = 0; !found && i < sizeof libraries / sizeof *libraries; i++)
		found = find_in_loaded(libraries[i], name);
	__atomic_store_n(cache, found, __ATOMIC_RELAXED);
	return found;
}

static void *bind_thunk(const struct hook *hook, void *real)
{
	if (!hook || !real || !hook_is_active())
		return real;
	for (size_t i = 0; i < HOOK_THUNKS; i++) {
		void *target = NULL;

		if (__atomic_compare_exchange_n(&hook->targets[i], &target, real, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
		    target == real)
			return hook->thunks[i];
	}
	journal_lock();
	journal_gap("calls to one of very many loaded copies of a CUDA library");
	journal_unlock();
	return real;
}

/* NAME, NAME_ptds, NAME_ptsz, or nvJitLink's __NAME_MAJOR_MINOR. */
static const struct hook *hook_named(const char *name)
{
	bool has_release = name && after_prefix(name, "__nvJitLink");

	if (has_release)
		name = after_prefix(name, "__");
	if (!name || !(after_prefix(name, "cu") || after_prefix(name, "nv")))
		return NULL;
	for (const struct hook **row = __start_kreplay_hooks; row < __stop_kreplay_hooks; row++) {
		const char *rest = after_prefix(name, (*row)->name);

		if (rest &&
		    (has_release ? *rest == '_'
				 : !*rest || !strcmp(rest, "_ptds") || !strcmp(rest, "_ptsz")))
			return *row;
	}
	return NULL;
}

void *interpose_by_version(const char *base_name, int version, void *real)
{
	const struct hook *best = NULL;
	size_t size = strlen(base_name);

	for (const struct hook **row = __start_kreplay_hooks; row < __stop_kreplay_hooks; row++) {
		const char *name = (*row)->name;

		if (strncmp(name, base_name, size) == 0 && (!name[size] || name[size] == '_') &&
		    (*row)->since <= version && (!best || (*row)->since > best->since))
			best = *row;
	}
	return best && !is_ours(real) ? bind_thunk(best, real) : real;
}

static void *wrap_lookup(const char *name, void *found)
{
	void *uncached = NULL;

	if (!found || !is_ours(found))
		return bind_thunk(hook_named(name), found);
	/* An exported wrapper must not pass for a library that is not loaded. */
	found = interpose_next(name, &uncached);
	if (!found)
		real_dlsym()(RTLD_NEXT, name); /* for dlerror */
	return found ? bind_thunk(hook_named(name), found) : NULL;
}

static void *hooked_dlsym(void *handle, const char *name)
{
	return wrap_lookup(name, real_dlsym()(handle, name));
}

static void *hooked_dlvsym(void *handle, const char *name, const char *version)
{
	return wrap_lookup(name, real_dlvsym()(handle, name, version));
}

/* Called from lookup.S, which then jumps to what they return. */
void *route_dlsym(void *handle, const char *name);
void *route_dlvsym(void *handle, const char *name);

void *route_dlsym(void *handle, const char *name)
{
	return handle != RTLD_NEXT && hook_named(name) ? hooked_dlsym : real_dlsym();
}

void *route_dlvsym(void *handle, const char *name)
{
	return handle != RTLD_NEXT && hook_named(name) ? hooked_dlvsym : real_dlvsym();
}
