/* A build output, read, listed, stored as a baseline, and compared with that. */
#include "../target.h"
#include "base/file.h"
#include "binary/stored_code.h"
#include "compare/builds/builds.h"
#include "report/built_listing.h"

static struct capture *read_build(const char *path)
{
	struct capture *capture = fuzz_load(path);
	struct error error = { "" };

	if (capture && fuzz_judge(device_code_read(capture, &error), &error) &&
	    capture->device_code)
		return capture;
	capture_free(capture);
	return NULL;
}

static void compare(const struct capture *base, const struct capture *head)
{
	const struct device_code *sides[SIDES] = { base ? base->device_code : NULL,
						   head->device_code };
	struct outcome outcome = { .compared = true };

	builds_compare(sides,
		       &(struct build_settings){ .ignore = &(struct strings){ 0 },
						 .resource_rules = &(struct resource_rules){ 0 } },
		       &outcome);
	EXPECT(!base || !outcome.kernels.code);
	outcome_conclude(&outcome, VERDICT_PASS, "Compared.");
	fuzz_report(&outcome);
}

bool fuzz_one(struct span input)
{
	/* An input that starts with a file's name is a folder, such as a stored baseline. */
	const char *path =
		span_starts(input, "==> ") ? fuzz_folder(input) : fuzz_file("lib", input);
	struct capture *head = read_build(path);
	struct error error;

	if (!head)
		return false;
	const char *folder = arena_printf(&head->arena, "%s.stored", path);
	FILE *nowhere = fopen("/dev/null", "we");

	built_listing_all(nowhere, head->device_code);
	fclose(nowhere);
	compare(NULL, head);
	EXPECT(folder_create(folder, &error) && stored_code_write(head, folder, &error));
	struct capture *base = read_build(folder);

	EXPECT(base);
	compare(base, head);
	folder_remove(folder);
	capture_free(base);
	capture_free(head);
	return true;
}
