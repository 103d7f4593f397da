#include "github/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/file.h"
#include "github/ca_store.h"

enum { STALL_SECONDS = 30, REPLY_SECONDS = 120, DOWNLOAD_SECONDS = 1800, LEAST_WRITE_SECONDS = 2 };
#define MAX_REPLY_BYTES ((uint64_t)64 << 20)
#define MAX_DOWNLOAD_BYTES ((uint64_t)16 << 30)

struct http {
	CURL *curl;
	char curl_message[CURL_ERROR_SIZE];
	/* Of the last request: */
	struct arena arena;
	struct strings headers;
	struct strbuf body;
	int fd;
	struct hasher hasher;
	uint64_t received;
	int refusal;  /* the errno for which the body was not taken */
	int shortage; /* and that for which there was no socket */
};

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
	struct http *http = context;
	size_t length = size * count;

	/* A proxy's reply comes first; each status line starts afresh. */
	if (span_starts((struct span){ data, length }, "HTTP/"))
		http->headers.count = 0;
	while (length && isspace((unsigned char)data[length - 1]))
		length--;
	VEC_PUSH(http->headers, arena_copy(&http->arena, data, length));
	return size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
	struct http *http = context;
	size_t length = size * count;
	long status = 0;

	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
	bool to_file = http->fd >= 0 && status == 200;

	http->received += length;
	if (http->received > (to_file ? MAX_DOWNLOAD_BYTES : MAX_REPLY_BYTES))
		http->refusal = EFBIG;
	else if (!to_file)
		strbuf_add(&http->body, data, length);
	else if (file_write_all(http->fd, data, length))
		hasher_add(&http->hasher, data, length);
	else
		http->refusal = errno;
	return http->refusal ? 0 : length;
}

/* libcurl would blame the server. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
	struct http *http = context;
	int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);

	(void)purpose;
	http->shortage = fd < 0 && (errno == EMFILE || errno == ENFILE) ? errno : 0;
	return fd;
}

struct http *http_new(void)
{
	struct http *http = xcalloc(1, sizeof *http);
	struct ca_store store = ca_store_find();
	CURL *curl = curl_easy_init();

	if (!curl)
		die("libcurl could not start");
	http->curl = curl;
	http->body = STRBUF_INIT;
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "kreplay");
	curl_easy_setopt(curl, CURLOPT_CAINFO, store.file);
	curl_easy_setopt(curl, CURLOPT_CAPATH, store.folder);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)STALL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->curl_message);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, http);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, http);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, http);
	return http;
}

static void forget_reply(struct http *http)
{
	VEC_RELEASE(http->headers);
	arena_release(&http->arena);
	strbuf_release(&http->body);
	hasher_init(&http->hasher);
	http->received = 0;
	http->refusal = http->shortage = 0;
	http->curl_message[0] = '\0';
}

void http_free(struct http *http)
{
	if (!http)
		return;
	curl_easy_cleanup(http->curl);
	forget_reply(http);
	free(http);
}

/* A write reports the verdict, so it may use some of the time that is held back for reports. */
static long time_limit_ms(const struct http_request *request)
{
	double seconds = fmin(request->file ? DOWNLOAD_SECONDS : REPLY_SECONDS, budget_left());

	return (long)ceil(1000 * fmax(seconds, request->body ? LEAST_WRITE_SECONDS : 0.001));
}

static CURLcode perform(struct http *http, const struct http_request *request,
			const char *const *headers)
{
	struct curl_slist *list = NULL;

	for (; *headers; headers++)
		if (!(list = curl_slist_append(list, *headers)))
			die("out of memory");
	curl_easy_setopt(http->curl, CURLOPT_URL, request->url);
	if (request->body)
		curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, request->body);
	else
		curl_easy_setopt(http->curl, CURLOPT_HTTPGET, 1L);
	curl_easy_setopt(http->curl, CURLOPT_CUSTOMREQUEST, request->method);
	/* libcurl repeats a request whose old connection dies, which could post a comment twice. */
	curl_easy_setopt(http->curl, CURLOPT_FRESH_CONNECT, request->body ? 1L : 0L);
	curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, list);
	curl_easy_setopt(http->curl, CURLOPT_TIMEOUT_MS, time_limit_ms(request));
	CURLcode code = curl_easy_perform(http->curl);

	curl_slist_free_all(list);
	return code;
}

static struct http_reply failed_reply(const struct http *http, CURLcode code)
{
	const char *cause = *http->curl_message ? http->curl_message : curl_easy_strerror(code);
	struct http_reply reply = { .lasting = true };

	if (http->refusal) {
		error_format(&reply.failure, "cannot store the reply: %s", strerror(http->refusal));
	} else if (http->shortage) {
		error_format(&reply.failure, "cannot open a socket: %s", strerror(http->shortage));
	} else if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
		error_format(&reply.failure,
			     "%s; install ca-certificates, or name a CA bundle in SSL_CERT_FILE",
			     cause);
	} else {
		error_format(&reply.failure, "%s", cause);
		reply.lasting = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
	}
	return reply;
}

struct http_reply http_send(struct http *http, const struct http_request *request,
			    const char *const *headers)
{
	const char *file = request->file;

	forget_reply(http);
	http->fd = file ? open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
	if (file && http->fd < 0)
		http->refusal = errno;
	CURLcode code = http->refusal ? CURLE_WRITE_ERROR : perform(http, request, headers);

	if (http->fd >= 0 && close(http->fd) != 0)
		http->refusal = errno;
	if (code != CURLE_OK || http->refusal)
		return failed_reply(http, code);

	struct http_reply reply = { .body = strbuf_span(&http->body),
				    .digest = hasher_finish(&http->hasher) };
	char *redirect = NULL;

	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &reply.status);
	curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &redirect);
	/* From 8.17 on, libcurl gives the Location of any reply, such as that of a new comment. */
	if (reply.status == 301 || reply.status == 302 || reply.status == 303 ||
	    reply.status == 307 || reply.status == 308)
		reply.redirect = redirect;
	return reply;
}

const char *http_header(const struct http *http, const char *name)
{
	size_t size = strlen(name);

	VEC_EACH (line, http->headers)
		if (strncasecmp(*line, name, size) == 0 && (*line)[size] == ':')
			return *line + size + 1 + strspn(*line + size + 1, " \t");
	return NULL;
}

const char *http_escape(struct arena *arena, const char *text)
{
	struct strbuf escaped = STRBUF_INIT;

	for (; *text; text++) {
		if (isalnum((unsigned char)*text) || strchr("-._~", *text))
			strbuf_putc(&escaped, *text);
		else
			strbuf_printf(&escaped, "%%%02X", (unsigned char)*text);
	}
	return strbuf_move_to(&escaped, arena);
}

const char *http_next_link(struct arena *arena, const char *header)
{
	for (const char *at = header; at && (at = strchr(at, '<'));) {
		struct span target = { at + 1, strcspn(at + 1, ">") };

		at = target.data + target.size;
		struct span parameters = { at, strcspn(at, "<") };

		if (span_contains(parameters, "rel=\"next\"") ||
		    span_contains(parameters, "rel=next"))
			return arena_copy(arena, target.data, target.size);
	}
	return NULL;
}
