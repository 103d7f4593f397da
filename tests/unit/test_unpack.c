/* Archives are made by the real tar and by Python's zipfile and tarfile. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/unpack.h"

static struct arena arena;

static void shell(const char *command)
{
	assert_int_equal(system(command), 0);
}

static void python(const char *code)
{
	assert_int_equal(setenv("CODE", code, 1), 0);
	shell("python3 -W ignore -c \"import io, tarfile, zipfile; $CODE\"");
}

static int enter_scratch_folder(void **state)
{
	struct error error;
	const char *folder = tempdir_make(&arena, "unpack", &error);

	(void)state;
	if (!folder || chdir(folder) != 0)
		return -1;
	return system("mkdir -p in/sub && seq 3000 >in/a.jsonl && echo x >'in/sub/é 核.cu'");
}

static bool unpack(struct error *error)
{
	folder_remove("out");
	assert_true(folder_create("out", error));
	return unpack_archive("archive", "the.name", "out", NULL, error);
}

static void assert_refused(const char *cause)
{
	struct error error;

	assert_false(unpack(&error));
	if (strncmp(error.message, "the.name: ", 10) != 0 || !strstr(error.message, cause))
		fail_msg("'%s' is not in: %s", cause, error.message);
}

#define PYTHON_TAR(mode) "t = tarfile.open('archive', '" mode "'); t.add('in', '.'); t.close()"
#define PYTHON_ZIP(method)                                                                         \
	"z = zipfile.ZipFile('archive', 'w', zipfile." method "); "                                \
	"[z.write('in/' + n, n) for n in ('a.jsonl', 'sub', 'sub/é 核.cu')]; z.close()"

static const char *const makers[] = {
	PYTHON_TAR("w"),     PYTHON_TAR("w:gz"),       PYTHON_TAR("w:xz"),
	PYTHON_TAR("w:bz2"), PYTHON_ZIP("ZIP_STORED"), PYTHON_ZIP("ZIP_DEFLATED"),
};

static void assert_unpacks_whole(void)
{
	struct error error;

	assert_true(unpack_recognises("archive"));
	if (!unpack(&error))
		fail_msg("%s", error.message);
	shell("diff -r in out");
}

static void every_form_unpacks_whole(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(makers); i++) {
		python(makers[i]);
		assert_unpacks_whole();
	}
	shell("tar -C in -czf archive .");
	assert_unpacks_whole();
}

static void zstd_unpacks_whole(void **state)
{
	(void)state;
	if (system("command -v zstd >/dev/null") != 0)
		skip();
	shell("tar -C in -c . | zstd >archive");
	assert_unpacks_whole();
}

static void a_cut_anywhere_never_loses_data_silently(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(makers); i++) {
		struct strbuf whole = STRBUF_INIT;
		struct error error;

		python(makers[i]);
		assert_true(file_read("archive", &whole, &error));
		for (size_t size = 0; size < whole.size; size += 128) {
			assert_true(
				file_write("archive", (struct span){ whole.data, size }, &error));
			/* Only the padding after a plain tar's end marker may go. */
			if (unpack(&error)) {
				assert_int_equal(i, 0);
				shell("diff -r in out");
			}
		}
		strbuf_release(&whole);
	}
}

static void a_wrong_checksum_is_refused(void **state)
{
	(void)state;
	python(PYTHON_ZIP("ZIP_STORED"));
	python("d = open('archive', 'rb').read(); open('archive', 'wb').write(d.replace(b'2999', b'2990'))");
	assert_refused("a.jsonl: the archive is corrupt");
	python(PYTHON_TAR("w:gz"));
	python("d = bytearray(open('archive', 'rb').read()); d[-8] ^= 1; open('archive', 'wb').write(d)");
	assert_refused("bad gzip data");
}

/* The CRC is at 14 in an entry's own header and at 16 in the directory; the sizes follow it. */
static void a_deflated_entry_must_match_its_crc_and_sizes(void **state)
{
	(void)state;
	for (int field = 0; field < 12; field += 4) {
		for (int step = -1; step <= 1; step += 2) {
			python(PYTHON_ZIP("ZIP_DEFLATED"));
			python(arena_printf(
				&arena,
				"d = bytearray(open('archive', 'rb').read()); f = %d; "
				"d[14 + f] = d[d.find(b'PK\\1\\2') + 16 + f] = (d[14 + f] + %d) %% 256; "
				"open('archive', 'wb').write(d)",
				field, step));
			assert_refused("a.jsonl: the archive is corrupt");
		}
	}
}

static void zips_with_late_sizes_or_zip64_unpack_whole(void **state)
{
	(void)state;
	shell("python3 -m zipfile -c /dev/stdout in/* | cat >archive");
	assert_unpacks_whole();
	python("zipfile.ZIP64_LIMIT = 1; " PYTHON_ZIP("ZIP_DEFLATED"));
	assert_unpacks_whole();
}

static void names_that_leave_the_folder_are_refused(void **state)
{
	const char *names[] = { "../escaped", "sub/../../escaped", "/escaped", "..\\\\escaped" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		python(arena_printf(
			&arena,
			"z = zipfile.ZipFile('archive', 'w'); z.writestr('%s', 'x'); z.close()",
			names[i]));
		assert_refused("'..' is not allowed");
		assert_false(file_is_regular("escaped"));
	}
}

static void links_devices_and_repeated_names_are_refused(void **state)
{
	(void)state;
	shell("ln -s .. link && tar -cf archive link");
	assert_refused("link: links are not allowed");
	shell("ln in/a.jsonl twin && tar -cf archive in/a.jsonl twin");
	assert_refused("twin: links are not allowed");
	shell("mkfifo pipe && tar -cf archive pipe");
	assert_refused("pipe: only files and folders");
	shell("tar --hard-dereference -cf archive twin twin");
	assert_refused("twin: cannot unpack: the name appears twice");
}

static void archives_past_the_limits_are_refused(void **state)
{
	(void)state;
	python("i = tarfile.TarInfo('big'); i.size = 17 << 30; "
	       "open('archive', 'wb').write(i.tobuf() + bytes(1024))");
	assert_refused("more than 16 GiB");
	python("import gzip; i = tarfile.TarInfo('d'); i.type = tarfile.DIRTYPE; "
	       "open('archive', 'wb').write(gzip.compress(i.tobuf() * 1000) * 501)");
	assert_refused("more than 500000 entries");
}

static void other_files_are_not_archives(void **state)
{
	(void)state;
	assert_false(unpack_recognises("in/a.jsonl"));
	assert_false(unpack_recognises("in"));
	assert_refused("No such file");
	shell("cp in/a.jsonl archive");
	assert_refused("not a zip or a tar");
	shell("gzip <in/a.jsonl >archive");
	assert_refused("holds no tar");
}

#define IN_SCRATCH(test) cmocka_unit_test_setup(test, enter_scratch_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(every_form_unpacks_whole),
		IN_SCRATCH(zstd_unpacks_whole),
		IN_SCRATCH(a_cut_anywhere_never_loses_data_silently),
		IN_SCRATCH(a_wrong_checksum_is_refused),
		IN_SCRATCH(a_deflated_entry_must_match_its_crc_and_sizes),
		IN_SCRATCH(zips_with_late_sizes_or_zip64_unpack_whole),
		IN_SCRATCH(names_that_leave_the_folder_are_refused),
		IN_SCRATCH(links_devices_and_repeated_names_are_refused),
		IN_SCRATCH(archives_past_the_limits_are_refused),
		IN_SCRATCH(other_files_are_not_archives),
	};

	cleanup_install();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
