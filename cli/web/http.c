#include "cli/web/http.h"

#include "engine/base/text.h"
#include "optional_libraries.h"

#include <unistd.h>

#if HAVE_MICROHTTPD

#include <arpa/inet.h>
#include <dlfcn.h>
#include <microhttpd.h>
#include <strings.h>
#include <sys/random.h>

#if MHD_VERSION >= 0x00097002
typedef enum MHD_Result HandlerResult;
#else
typedef int HandlerResult;
#endif

enum {
    MAX_CONNECTIONS = 128,
    IDLE_SECONDS = 30,
    TOKEN_BYTES = 16
};

#define LIBRARY_FUNCTIONS(X)                                                                       \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)

struct HttpServer {
#define DECLARE(name) __typeof__(name) *(name);
    LIBRARY_FUNCTIONS(DECLARE)
    struct MHD_Daemon *daemon;
    const Listener *listener;
    HttpHandler *handler;
    void *context;
    char root[sizeof "//" + 2 * TOKEN_BYTES]; /* "/TOKEN/" */
};

static bool load_library(HttpServer *server, Error *error)
{
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW | RTLD_LOCAL);
    bool ok = library;
#define LOAD(name) ok = ok && (server->name = (__typeof__(name) *)dlsym(library, #name));
    LIBRARY_FUNCTIONS(LOAD)
    if (ok)
        return true;
    error_set(error, ERROR_NOT_FOUND, "`ui` needs libmicrohttpd: %s", dlerror());
    error_hint(error, "install the package libmicrohttpd12, or use `analyze --format html`");
    return false;
}

/* Without its port and brackets; NULL if the header is malformed. */
static char *host_name_in(const char *header)
{
    bool is_bracketed = header[0] == '[';
    const char *name = header + is_bracketed;
    size_t length = strcspn(name, is_bracketed ? "]" : ":");
    if (is_bracketed && !name[length])
        return NULL;
    const char *rest = name + length + is_bracketed;
    if (rest[0] == ':')
        rest += 1 + strspn(rest + 1, "0123456789");
    return rest[0] ? NULL : string_copy_bytes(name, length);
}

static bool names_this_machine(const char *name)
{
    struct in6_addr address;
    char own[256] = "";
    gethostname(own, sizeof own - 1);
    return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1 ||
           (own[0] && strcasecmp(name, own) == 0);
}

/* Any web site can point its own name at this machine, and then read from it as its own origin.
 * So a Host header must be one of our names. Its port is free, for the sake of SSH tunnels. */
static bool accepts_host(const Listener *listener, const char *header)
{
    char *name = header ? host_name_in(header) : NULL;
    if (!name)
        return false;
    const char *const ours[] = {"localhost", "127.0.0.1", "::1", listener->host};
    bool is_accepted = !listener->is_loopback && names_this_machine(name);
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        is_accepted |= strcasecmp(name, ours[i]) == 0;
    free(name);
    return is_accepted;
}

static bool make_token(HttpServer *server, Error *error)
{
    unsigned char bytes[TOKEN_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return error_from_errno(error, "cannot make a random token");
    memset(server->root, '/', sizeof server->root - 1);
    for (size_t i = 0; i < 2 * sizeof bytes; i++)
        server->root[1 + i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 * 4) & 15];
    return true;
}

/* Returns the status, and sets the content type of what it wrote. */
static unsigned write_body(const HttpServer *server, struct MHD_Connection *connection,
                           const char *method, const char *path, FILE *body, const char **type)
{
    *type = "text/plain; charset=utf-8";
    size_t root_length = strlen(server->root);
    if (!secret_matches(server->root, path, strnlen(path, root_length))) {
        fputs("Open the whole address that `callsight ui` printed.\n", body);
        return MHD_HTTP_FORBIDDEN;
    }
    const char *host = server->MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    if (!accepts_host(server->listener, host)) {
        fputs("This server answers only to its own address.\n", body);
        return MHD_HTTP_FORBIDDEN;
    }
    if (!string_equal(method, "GET") && !string_equal(method, "HEAD")) {
        fputs("This server only reads.\n", body);
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    HttpRequest request = {path + root_length - 1, server->MHD_lookup_connection_value(
                                                       connection, MHD_GET_ARGUMENT_KIND, "since")};
    const char *served = server->handler(server->context, &request, body);
    if (!served) {
        fputs("There is no such page.\n", body);
        return MHD_HTTP_NOT_FOUND;
    }
    *type = served;
    return MHD_HTTP_OK;
}

static HandlerResult answer(void *context, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *upload,
                            size_t *upload_size, void **request_state)
{
    (void)version, (void)upload, (void)upload_size, (void)request_state;
    const HttpServer *server = context;
    char *bytes = NULL;
    size_t size = 0;
    FILE *body = open_memstream(&bytes, &size);
    if (!body)
        return MHD_NO;
    const char *type;
    unsigned status = write_body(server, connection, method, path, body, &type);
    struct MHD_Response *response =
        fclose(body) == 0
            ? server->MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_COPY)
            : NULL;
    free(bytes);
    if (!response)
        return MHD_NO;
    const char *const headers[][2] = {{"Content-Type", type},
                                      {"Allow", "GET, HEAD"},
                                      {"Cache-Control", "no-store"},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"X-Frame-Options", "DENY"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Referrer-Policy", "no-referrer"}};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        server->MHD_add_response_header(response, headers[i][0], headers[i][1]);
    HandlerResult result = server->MHD_queue_response(connection, status, response);
    server->MHD_destroy_response(response);
    return result;
}

HttpServer *http_start(const Listener *listener, HttpHandler *handler, void *context, Error *error)
{
    HttpServer *server = NEW(HttpServer);
    *server = (HttpServer){.listener = listener, .handler = handler, .context = context};
    if (make_token(server, error) && load_library(server, error)) {
        server->daemon = server->MHD_start_daemon(
            MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET,
            listener->socket, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
        if (server->daemon)
            return server;
        error_from_errno(error, "cannot start the web server");
    }
    close(listener->socket);
    free(server);
    return NULL;
}

const char *http_root(const HttpServer *server)
{
    return server->root;
}

void http_stop(HttpServer *server)
{
    server->MHD_stop_daemon(server->daemon);
    free(server);
}

#else

HttpServer *http_start(const Listener *listener, HttpHandler *handler, void *context, Error *error)
{
    (void)handler, (void)context;
    close(listener->socket);
    error_set(error, ERROR_UNSUPPORTED,
              "`ui` needs libmicrohttpd, and this build was made without");
    error_hint(error, "install the package libmicrohttpd-dev and run `make` again, or use "
                      "`analyze --format html`");
    return NULL;
}

const char *http_root(const HttpServer *server)
{
    (void)server;
    return "/";
}

void http_stop(HttpServer *server)
{
    (void)server;
}

#endif
