/* test_name.h - which test of CTest or GoogleTest is running. Neither says so in the environment.
 */
#ifndef KREPLAY_RECORDER_HOOK_TEST_NAME_H
#define KREPLAY_RECORDER_HOOK_TEST_NAME_H

#include <stdio.h>

/* Starts telling the journal. Only programs on our libcudart do, since stored captures of all
 * others have one schedule for each program. */
void test_name_start(void);

/* If ctest has opened a list of tests, closes it and returns one that also gives each test its
 * name. Otherwise returns `file`. */
FILE *test_name_tell_ctest(FILE *file, const char *path);

#endif
