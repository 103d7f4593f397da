#include "cli/version.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <archive.h>
#include <bzlib.h>
#include <cjson/cJSON.h>
#include <csv.h>
#include <curl/curl.h>
#include <gnu/libc-version.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <nettle/version.h>
#include <pcre2.h>
#include <stdio.h>
#include <string.h>
#include <unistring/version.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#define KREPLAY_VERSION "1.0.0"

void version_print(void)
{
	const char *bzip2 = BZ2_bzlibVersion();

	printf("kreplay " KREPLAY_VERSION " (%s", curl_version());
	printf(" libarchive/" ARCHIVE_VERSION_ONLY_STRING " cJSON/%s", cJSON_Version());
	printf(" zlib/%s libdeflate/" LIBDEFLATE_VERSION_STRING, zlibVersion());
	printf(" zstd/%s lz4/%s", ZSTD_versionString(), LZ4_versionString());
	printf(" liblzma/%s bzip2/%.*s", lzma_version_string(), (int)strcspn(bzip2, ","), bzip2);
	printf(" nettle/%d.%d", nettle_version_major(), nettle_version_minor());
	printf(" xxHash/%d.%d.%d", XXH_VERSION_MAJOR, XXH_VERSION_MINOR, XXH_VERSION_RELEASE);
	printf(" PCRE2/%d.%d", PCRE2_MAJOR, PCRE2_MINOR);
	printf(" libcsv/%d.%d.%d", CSV_MAJOR, CSV_MINOR, CSV_RELEASE);
	printf(" libunistring/%d.%d", _LIBUNISTRING_VERSION >> 16,
	       (_LIBUNISTRING_VERSION >> 8) & 0xff);
	printf(" glibc/%s)\n", gnu_get_libc_version());
}
