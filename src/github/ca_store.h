/* ca_store.h - find the machine's trusted certificates.
 *
 * A static binary runs on any distribution, so no path can be fixed when it is built.
 */
#ifndef KREPLAY_CA_STORE_H
#define KREPLAY_CA_STORE_H

/* Either may be NULL. The strings are static or belong to the environment. */
struct ca_store {
	const char *file;   /* a bundle of PEM certificates */
	const char *folder; /* certificates named by OpenSSL's subject hash */
};

/* SSL_CERT_FILE (or CURL_CA_BUNDLE) and SSL_CERT_DIR win over the distributions' usual places. */
struct ca_store ca_store_find(void);

#endif
