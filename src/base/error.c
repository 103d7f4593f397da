#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
	struct error fresh; /* an argument may be the old message */
	va_list args;

	va_start(args, format);
	vsnprintf(fresh.message, sizeof fresh.message, format, args);
	va_end(args);
	*error = fresh;
}

void error_prepend(struct error *error, const char *format, ...)
{
	struct error prefix;
	va_list args;

	va_start(args, format);
	vsnprintf(prefix.message, sizeof prefix.message, format, args);
	va_end(args);
	error_format(error, "%s%s", prefix.message, error->message);
}

void complain(const char *format, ...)
{
	char message[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof message, format, args);
	va_end(args);
	fflush(stdout);
	fputs("kreplay: ", stderr);
	text_print_safe(stderr, message, strlen(message));
	fputc('\n', stderr);
}
