/* riddle cert: a private CA's certificates for `riddle serve` and its clients. */
#include <stdlib.h>

#include "commands.h"
#include "common/output.h"
#include "trust/certificates.h"

enum { OPTION_HOST = OPTION_LONG_ONLY, OPTION_CLIENT, OPTION_DAYS, MAX_CLIENT_NAME = 64 };

typedef struct {
    certificate_request request;
    buffer hosts, clients; /* of const char * */
} cert_options;

/* The name becomes part of a file name. */
static const char *validate_client_name(const char *name) {
    size_t size =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@");
    if (size == 0 || name[size] || size > MAX_CLIENT_NAME || *name == '.' ||
        strcmp(name, "ca") == 0 || strcmp(name, "server") == 0)
        fail("invalid client '%s': expected up to %d letters, digits and . _ - @, other than ca or "
             "server",
             name, MAX_CLIENT_NAME);
    return name;
}

static void handle_option(void *context, parsed_option option) {
    cert_options *options = context;
    if (option.id == 'o') {
        options->request.directory = option.argument;
    } else if (option.id == OPTION_HOST) {
        BUFFER_PUSH(&options->hosts, const char *) = option.argument;
    } else if (option.id == OPTION_CLIENT) {
        BUFFER_PUSH(&options->clients, const char *) = validate_client_name(option.argument);
    } else if (option.id == OPTION_DAYS) {
        uint64_t days = parse_count("number of days", option.argument);
        if (days < 1 || days > CA_DAYS)
            fail("invalid number of days '%s': expected 1 to %d", option.argument, CA_DAYS);
        options->request.days = (long)days;
    }
}

static int run_cert(int argc, char **argv) {
    cert_options options = {.request.days = DEFAULT_CERTIFICATE_DAYS};
    certificate_request *request = &options.request;
    int first = parse_options(&cert_command, argc, argv, handle_option, &options);
    if (!request->directory || (!options.hosts.size && (first < argc || !options.clients.size)))
        fail_usage(&cert_command, "expected -o DIR, and --host or --client");
    for (int i = first; i < argc; i++)
        BUFFER_PUSH(&options.hosts, const char *) = argv[i];
    request->hosts = BUFFER_ITEMS(&options.hosts, const char *);
    request->host_count = BUFFER_COUNT(&options.hosts, const char *);
    if (request->host_count) {
        issue_certificate(request);
        output_format("for the server: %s/server.pem %s/server.key\n", request->directory,
                      request->directory);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&options.clients, const char *); i++) {
        request->client = BUFFER_ITEMS(&options.clients, const char *)[i];
        issue_certificate(request);
        output_format("move to the client: %s/%s.pem %s/%s.key\n", request->directory,
                      request->client, request->directory, request->client);
    }
    path_text directory = {""};
    output_format("for all: %s/ca.pem\n", request->directory);
    if (realpath(request->directory, directory.text))
        output_format("keep off the server: %s-ca.key\n", directory.text);
    buffer_free(&options.hosts);
    buffer_free(&options.clients);
    return EXIT_SUCCESS;
}

static const option_spec option_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_HOST, "host", "NAME",
     "issue the server's certificate for this domain or address; may repeat"},
    {OPTION_CLIENT, "client", "NAME", "issue a client certificate, as NAME.pem and NAME.key"},
    {'o', "output", "DIR", "write the certificates in DIR, and the CA's key to DIR-ca.key"},
    {OPTION_DAYS, "days", "NUM", "make the certificates valid for NUM days (default 365)"},
    UNUSED_THREADS_OPTION,
};

const command cert_command = {
    .name = "cert",
    .summary = CERT_SUMMARY,
    .usage = "{--host NAME... | --client NAME} -o DIR",
    .epilog =
        "The CA is created on first use. To renew, run the command again; keys are reused.\n\n"
        "Examples:\n  riddle cert --host lists.example 192.0.2.7 -o certs\n  riddle cert "
        "--client sensor1 -o certs\n",
    .options = option_specs,
    .option_count = COUNT_OF(option_specs),
    .operands = VALUE_TEXT,
    .run = run_cert,
};
