#include "github/ca_store.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/environment.h"

static const char *const bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Alpine */
	"/etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL, Amazon Linux */
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
	"/etc/ssl/ca-bundle.pem",                            /* SUSE */
	"/etc/ssl/cert.pem",                                 /* LibreSSL systems */
	NULL,
};

static const char *const folders[] = { "/etc/ssl/certs", "/etc/pki/tls/certs", NULL };

static const char *first_readable(const char *const *paths)
{
	while (*paths && access(*paths, R_OK) != 0)
		paths++;
	return *paths;
}

struct ca_store ca_store_find(void)
{
	return (struct ca_store){
		.file = environment_get("SSL_CERT_FILE",
					environment_get("CURL_CA_BUNDLE", first_readable(bundles))),
		.folder = environment_get("SSL_CERT_DIR", first_readable(folders)),
	};
}
