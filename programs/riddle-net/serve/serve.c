/* riddle serve. service.h has an overview of its files. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/pipeline.h"
#include "commands.h"
#include "common/output.h"
#include "serve/http.h"
#include "serve/listener.h"
#include "serve/tls.h"
#include "serve/worker.h"
#include "trust/keys.h"

enum {
    OPTION_LISTEN = OPTION_LONG_ONLY,
    OPTION_CERTS,
    OPTION_CERT,
    OPTION_CERT_KEY,
    OPTION_CLIENT_CA,
    OPTION_TOKEN_FILE,
    OPTION_PUBLIC,
    OPTION_MAX_CONNECTIONS,
    OPTION_TIMEOUT,
};

enum {
    DEFAULT_MAX_CONNECTIONS = 4096,
    DEFAULT_TIMEOUT_SECONDS = 30,
    REFRESH_INTERVAL_NANOSECONDS = 200'000'000,
};

typedef struct {
    tls_options tls;
    const char *directory, *listen, *token_path;
    size_t thread_count, max_connections, timeout_seconds;
    bool is_public;
} serve_options;

/* Returns how many connections the raised limit allows. The other half of the descriptors is for
 * list files, and for evicted connections that are not closed yet. */
static size_t raise_descriptor_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max / 2;
}

static void print_shell_argument(const char *prefix, const char *path) {
    bool needs_quotes =
        path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-")];
    output_format("%s%s", prefix, needs_quotes ? "'" : "");
    for (; *path; path++)
        output_format("%s%c", *path == '\'' ? "'\\'" : "", *path);
    output_text(needs_quotes ? "'" : "");
}

static void print_banner(const serve_options *options, const listen_endpoint *endpoint,
                         const char *ca_path) {
    char port[NI_MAXSERV] = "", url[NI_MAXHOST + 64];
    getnameinfo((const struct sockaddr *)&endpoint->address, endpoint->address_size, nullptr, 0,
                port, sizeof port, NI_NUMERICSERV);
    snprintf(url, sizeof url, strchr(endpoint->host, ':') ? "https://[%s]:%s" : "https://%s:%s",
             endpoint->host, port);
    output_format("Serving %s at %s\nTry:\n  curl", options->directory, url);
    if (*ca_path)
        print_shell_argument(" --cacert ", ca_path);
    if (options->token_path) {
        print_shell_argument(" --oauth2-bearer \"$(head -n1 ", options->token_path);
        output_text(")\"");
    }
    output_format("%s %s/lists\n",
                  options->tls.client_ca ? " --cert CLIENT.pem --key CLIENT.key" : "", url);
    output_flush();
}

typedef struct {
    pthread_t id;
    service_state *service;
    size_t index;
    int listener_fd;
} worker_thread;

static void *run_worker_thread(void *context) {
    const worker_thread *thread = context;
    run_worker(thread->service, thread->index, thread->listener_fd);
    return nullptr;
}

static void serve_until_signal(service_state *service, const serve_options *options,
                               listen_endpoint *endpoint, const char *ca_path) {
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
    signal(SIGPIPE, SIG_IGN);

    reserve_port(endpoint);
    worker_thread *threads = check_allocation(calloc(service->thread_count, sizeof *threads));
    for (size_t i = 0; i < service->thread_count; i++) {
        threads[i] =
            (worker_thread){.service = service, .index = i, .listener_fd = open_listener(endpoint)};
        if ((errno = pthread_create(&threads[i].id, nullptr, run_worker_thread, &threads[i])))
            fail("cannot start a thread: %s", strerror(errno));
    }
    print_banner(options, endpoint, ca_path);
    const struct timespec interval = {.tv_nsec = REFRESH_INTERVAL_NANOSECONDS};
    while (sigtimedwait(&stop_signals, nullptr, &interval) < 0)
        refresh_catalog(&service->catalog, false);
    service->is_stopping = true;
    for (size_t i = 0; i < service->thread_count; i++)
        pthread_join(threads[i].id, nullptr);
    free(threads);
}

static void init_service(service_state *service, const serve_options *options) {
    size_t counters_size = options->thread_count * sizeof(thread_counters);
    *service = (service_state){
        .catalog = {.directory = options->directory, .mutex = PTHREAD_MUTEX_INITIALIZER},
        .requires_token = options->token_path,
        .requires_certificate = options->tls.client_ca,
        .thread_count = options->thread_count,
        .timeout_seconds = (double)options->timeout_seconds,
        .counters =
            memset(check_allocation(aligned_alloc(CACHE_LINE, counters_size)), 0, counters_size)};
    init_admission_control(&service->admission,
                           min_size(options->max_connections, raise_descriptor_limit()));
    init_http_parser();
    if (options->token_path) {
        secret token;
        read_token(&token, options->token_path);
        SHA256((const uint8_t *)token.text, strlen(token.text), service->token_digest);
        wipe_secret(&token);
    }
    refresh_catalog(&service->catalog, true);
    if (service->catalog.served.size == 0)
        print_message("%s: warning: the directory has no NAME.riddle yet; 'riddle build' makes one",
                      options->directory);
}

static size_t parse_limit(const char *description, const char *text) {
    uint64_t limit = parse_count(description, text);
    if (limit < 1 || limit > 1000000)
        fail("invalid %s '%s': expected 1 to 1000000", description, text);
    return limit;
}

static void handle_option(void *context, parsed_option option) {
    serve_options *options = context;
    const char *text = option.argument;
    // clang-format off
    switch (option.id) {
    case OPTION_LISTEN: options->listen = text; break;
    case OPTION_CERTS: options->tls.directory = text; break;
    case OPTION_CERT: options->tls.certificate = text; break;
    case OPTION_CERT_KEY: options->tls.key = text; break;
    case OPTION_CLIENT_CA: options->tls.client_ca = text; break;
    case OPTION_TOKEN_FILE: options->token_path = text; break;
    case OPTION_PUBLIC: options->is_public = true; break;
    case OPTION_MAX_CONNECTIONS: options->max_connections = parse_limit("number of connections", text); break;
    case OPTION_TIMEOUT: options->timeout_seconds = parse_limit("number of seconds", text); break;
    default: options->thread_count = parse_threads(text);
    }
    // clang-format on
}

static int run_serve(int argc, char **argv) {
    serve_options options = {.listen = "127.0.0.1:8443",
                             .thread_count = riddle_get_cpu_count(),
                             .max_connections = DEFAULT_MAX_CONNECTIONS,
                             .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    int first = parse_options(&serve_command, argc, argv, handle_option, &options);
    if (argc - first != 1)
        fail_usage(&serve_command, "expected one directory");
    options.directory = argv[first];
    listen_endpoint endpoint = resolve_endpoint(options.listen);
    if (!endpoint.is_loopback && !options.tls.client_ca && !options.token_path &&
        !options.is_public)
        fail("%s is open to other machines; use --client-ca or --token-file, or --public to allow "
             "any client",
             options.listen);
    service_state service;
    init_service(&service, &options);
    char ca_path[PATH_MAX];
    options.tls.host = endpoint.host;
    service.tls = new_tls_context(&options.tls, ca_path);

    serve_until_signal(&service, &options, &endpoint, ca_path);
    free(service.counters);
    SSL_CTX_free(service.tls);
    destroy_catalog(&service.catalog);
    return EXIT_SUCCESS;
}

static const option_spec option_specs[] = {
    {0, nullptr, nullptr, "Address and certificate"},
    {OPTION_LISTEN, "listen", "HOST:PORT",
     "listen on this address (default 127.0.0.1:8443); port 0 picks a free port"},
    {OPTION_CERTS, "certs", "DIR", "use DIR/server.pem and DIR/server.key, from 'riddle cert'"},
    {OPTION_CERT, "cert", "FILE", "use the PEM certificate chain in FILE"},
    {OPTION_CERT_KEY, "cert-key", "FILE", "read the private key of --cert from FILE"},
    {0, nullptr, nullptr, "Authentication (one is required beyond loopback)"},
    {OPTION_CLIENT_CA, "client-ca", "FILE", "require a client certificate from the CA in FILE"},
    {OPTION_TOKEN_FILE, "token-file", "FILE", "require the bearer token in FILE"},
    {OPTION_PUBLIC, "public", nullptr, "allow any client, without authentication"},
    {0, nullptr, nullptr, "Limits"},
    {OPTION_MAX_CONNECTIONS, "max-connections", "NUM",
     "keep at most NUM connections open (default 4096)"},
    {OPTION_TIMEOUT, "timeout", "SECONDS",
     "close a connection that is idle or stalled for SECONDS (default 30)"},
    THREADS_OPTION,
};

const command serve_command = {
    .name = "serve",
    .summary = SERVE_SUMMARY,
    .usage = "[OPTION]... DIR",
    .epilog = "Without --certs or --cert, the server issues its own certificate.\n"
              "Files that change in DIR are reloaded.\n\n"
              "Examples:\n  riddle serve lists\n"
              "  riddle serve lists --listen 0.0.0.0:443 --certs certs --client-ca certs/ca.pem\n",
    .options = option_specs,
    .option_count = COUNT_OF(option_specs),
    .operands = VALUE_DIRECTORY,
    .run = run_serve,
};
