/* no_nss.c - stand-ins for the libc calls that load shared libraries.
 *
 * Static glibc answers these by loading the host's NSS modules, which crashes or fails beside any
 * other glibc. OpenSSL, c-ares and libcurl refer to them for features that kreplay does not use:
 * c-ares resolves host names itself, and ports are numbers. The linker's --wrap, set in
 * mk/build.mk, sends each call here, where it finds nothing.
 */
#include <netdb.h>
#include <pwd.h>
#include <stddef.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

void *__wrap_dlopen(const char *path, int flags)
{
	return NULL;
}

int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
		       struct addrinfo **found)
{
	return EAI_FAIL;
}

struct hostent *__wrap_gethostbyname(const char *host)
{
	return NULL;
}

int __wrap_getpwuid_r(uid_t user, struct passwd *entry, char *buffer, size_t size,
		      struct passwd **found)
{
	*found = NULL;
	return 0;
}

struct servent *__wrap_getservbyname(const char *name, const char *protocol)
{
	return NULL;
}

int __wrap_getservbyname_r(const char *name, const char *protocol, struct servent *entry,
			   char *buffer, size_t size, struct servent **found)
{
	*found = NULL;
	return 0;
}

int __wrap_getservbyport_r(int port, const char *protocol, struct servent *entry, char *buffer,
			   size_t size, struct servent **found)
{
	*found = NULL;
	return 0;
}
