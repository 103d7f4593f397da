#include "recorder/hook/unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ptx/link.h"
#include "recorder/hook/driver.h"
#include "recorder/hook/test_name.h"

/* As in fatbinary_section.h. */
enum { WRAPPER_MAGIC = 0x466243b1, WRAPPER_OF_LINK = 2 };
struct wrapper {
	int magic, version;
	const void *fatbin;
	const void *const *linked; /* the units' own fat binaries, then NULL */
};

enum { LAST_ARCH = 199 };

static bool any_registered;

static bool is_wrapper(const void *image)
{
	return strncmp(image, (const char *)&(int){ WRAPPER_MAGIC }, sizeof(int)) == 0;
}

bool unit_is_registered(const void *image)
{
	return image && __atomic_load_n(&any_registered, __ATOMIC_RELAXED) && is_wrapper(image);
}

static unsigned device_arch(void)
{
	const char *given = getenv(CPU_ENV_ARCH);

	return given ? (unsigned)strtoul(given + strcspn(given, "0123456789"), NULL, 10) : 0;
}

unsigned unit_arch_at(unsigned rank)
{
	unsigned arch = device_arch();

	return rank < arch ? arch - rank : rank < LAST_ARCH ? rank + 1 : 0;
}

/* Returns the journal's copy. */
static struct span keep(struct span bytes)
{
	journal_lock();
	struct span kept = journal_blob(bytes).bytes;

	journal_unlock();
	free((void *)bytes.data);
	return kept;
}

static struct span nearest_member(const void *fatbin, enum image_kind wanted)
{
	void *library = dlopen("libzstd.so.1", RTLD_LAZY);
	image_zstd_fn *zstd = library ? dlsym(library, "ZSTD_decompress") : NULL;
	struct span member = { 0 }, image = image_measure(fatbin);

	dlerror();
	for (unsigned rank = 0; !member.data && unit_arch_at(rank); rank++)
		member = image_extract(image, wanted, unit_arch_at(rank), zstd);
	return keep(member);
}

void unit_announce(uint64_t id, enum module_role role, struct span image, struct span ptx,
		   const char *library, const char *options)
{
	journal_note_context();
	event_begin(EVENT_MODULE);
	event_number(id);
	event_number(journal_blob(image).offset);
	event_text(library);
	event_text(options);
	event_number(role);
	event_number(journal_blob(ptx).offset);
	event_end();
}

static void announce(struct unit unit, enum module_role role)
{
	journal_lock();
	unit_announce(journal_new_id(), role, unit.cubin.data ? unit.cubin : unit.ptx, unit.ptx,
		      NULL, NULL);
	journal_unlock();
}

/* A unit without PTX is left out, so that only a kernel that needs it cannot run. */
static struct span link_ptx(const void *const *fatbins, struct span cubin)
{
	size_t count = 0, found = 0, entry_count = 0;
	struct span name;

	while (fatbins[count])
		count++;
	for (size_t cursor = 0; cubin.data && image_next_entry(cubin, &cursor, &name);)
		entry_count++;
	struct span *texts = calloc(count + 1, sizeof *texts);
	struct span *entries = cubin.data ? calloc(entry_count + 1, sizeof *entries) : NULL;

	for (size_t cursor = 0, i = 0; entries && i < entry_count; i++)
		image_next_entry(cubin, &cursor, &entries[i]);
	for (size_t i = 0; texts && i < count; i++) {
		struct unit part = { nearest_member(fatbins[i], IMAGE_PTX),
				     nearest_member(fatbins[i], IMAGE_CUBIN) };

		if (part.ptx.data) {
			texts[found++] = part.ptx;
			announce(part, MODULE_LINKED);
		}
	}
	char *linked = found ? ptx_link(texts, found, entries, entry_count) : NULL;

	free(entries);
	free(texts);
	return keep(span_of(linked));
}

struct unit unit_read(const void *image)
{
	const struct wrapper *wrapper = is_wrapper(image) ? image : NULL;
	struct unit unit = { .cubin = nearest_member(image, IMAGE_CUBIN) };

	unit.ptx = wrapper && wrapper->version == WRAPPER_OF_LINK && wrapper->linked
			   ? link_ptx(wrapper->linked, unit.cubin)
			   : nearest_member(image, IMAGE_PTX);
	if (!unit.ptx.data && unit.cubin.data)
		unit.ptx = keep(image_extract(unit.cubin, IMAGE_PTX, 0, NULL));
	return unit;
}

void unit_record(const void *image)
{
	struct unit unit = unit_read(image);
	struct span code = unit.ptx.data ? unit.ptx : unit.cubin, name;

	/* A unit of host code has a fat binary too. */
	if (code.data && (image_next_entry(code, &(size_t){ 0 }, &name) ||
			  (unit.ptx.data && span_contains(unit.ptx, ".visible"))))
		announce(unit, MODULE_BUILT);
}

static bool is_installed(const char *path)
{
	static const char *const prefixes[] = { "/lib", "/usr/lib", "/usr/local/lib",
						"/usr/local/cuda", "/opt/conda/" };

	for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
		if (span_starts(span_of(path), prefixes[i]))
			return true;
	return strstr(path, "-packages/") || strstr(path, "/libtorch");
}

/* Every test's process registers the same units, so the first leaves a mark for the others. */
static bool is_first_to_see(const Dl_info *file, const void *image)
{
	struct stat status;
	char path[PATH_MAX];

	if (stat(file->dli_fname, &status) != 0)
		return true;
	snprintf(path, sizeof path, "%s/unit-%jx-%jx-%jx.%lx-%tx", journal_folder(),
		 (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, (uintmax_t)status.st_ctime,
		 status.st_ctim.tv_nsec, (const char *)image - (const char *)file->dli_fbase);
	return mkdir(path, 0700) == 0 || access(path, F_OK) != 0;
}

EXPORTED hook_register_fn kreplayRegister;

void kreplayRegister(const void *image)
{
	Dl_info file;

	if (!hook_is_active())
		return;
	if (!__atomic_exchange_n(&any_registered, true, __ATOMIC_RELAXED))
		test_name_start();
	if (dladdr(image, &file) && !is_installed(file.dli_fname) && is_first_to_see(&file, image))
		unit_record(image);
}
