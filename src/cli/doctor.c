/* doctor.c - `kreplay doctor`: what this machine can do. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "replay/device.h"
#include "replay/toolkit.h"

static void print_fact(const char *label, const char *fact)
{
	printf("%s: ", label);
	text_print_safe(stdout, fact, strlen(fact));
	putchar('\n');
}

int command_doctor(const struct options *options)
{
	const struct replay_settings *settings = &options->compare.replay;
	struct toolkit toolkit = { 0 };
	struct error error;
	bool ok = toolkit_find(&toolkit, settings->nvrtc, &error);

	if (options->nvrtc_path && ok) {
		puts(toolkit.nvrtc);
	} else if (options->nvrtc_path) {
		complain("%s", error.message);
	} else {
		print_fact("NVRTC", ok ? toolkit.nvrtc : error.message);
		VEC_EACH (folder, toolkit.include_folders)
			print_fact("headers", *folder);
		struct device *device = device_open(settings, &error);

		print_fact("device", device ? device_name(device) : error.message);
		ok = ok && device;
		device_close(device);
	}
	toolkit_release(&toolkit);
	return ok ? EXIT_PASSED : EXIT_TROUBLE;
}
