/* listing.h - a capture, a kernel or a schedule as text. Foreign text never starts a line. */
#ifndef KREPLAY_REPORT_LISTING_H
#define KREPLAY_REPORT_LISTING_H

#include <stdio.h>

struct builder;
struct capture;
struct kernel;
struct schedule;

void listing_capture(FILE *stream, const struct capture *capture);
void listing_kernel(FILE *stream, const struct capture *capture, const struct kernel *kernel);
/* Its buffers, and its ops with those that each must follow. Kernels that `builder` has built tell
 * what a launch reads and writes where the capture does not. */
void listing_schedule(FILE *stream, const struct schedule *schedule, const struct builder *builder);

#endif
