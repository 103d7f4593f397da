/* form.h - what stays of a kernel's source when a generator bakes other numbers into it. */
#ifndef KREPLAY_CAPTURE_FORM_H
#define KREPLAY_CAPTURE_FORM_H

#include "capture/capture.h"

/* A schedule's `unstable`, if its launches had the same forms in both runs. It is stored in
 * captures and recognised there, so its words must stay. */
#define UNSTABLE_IN_NUMBERS "its numbers differed between two runs of one commit"

struct form {
	/* Of the tokens, without digits, the signs of numbers and the entry's name, and of the
	 * options and headers. All cubins have one form. */
	struct digest digest;
	uint64_t frame; /* of the same tokens, with all operators and called functions alike */
};

struct form kernel_form(const struct kernel *kernel);

#endif
