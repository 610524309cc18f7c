/* riddle pull: downloads a list, unseals it, verifies its signature, and passes it to install.c. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/parallel.h"
#include "commands.h"
#include "common/input.h"
#include "common/quantity.h"
#include "pull/install.h"
#include "trust/keys.h"

enum {
    OPTION_KEY = OPTION_LONG_ONLY,
    OPTION_CA,
    OPTION_UNSEAL,
    OPTION_PASSPHRASE_FILE,
    OPTION_TOKEN_FILE,
    OPTION_CERT,
    OPTION_CERT_KEY,
    OPTION_NAME,
    OPTION_MAX_SIZE,
};

/* Returned like an exit status. The download is retried once, since the publisher may have replaced
 * the list and its signature between the two requests. */
enum { SIGNATURE_MISMATCH = -1 };

enum { MAX_SIGNATURE_DOWNLOAD_SIZE = 64 << 10 };

typedef struct {
    install_options install;
    const char *key_path, *unseal_key_path, *passphrase_path;
    client_credentials credentials;
    uint64_t max_size;

    CURL *session;
    riddle_key *signer, *recipient;
    https_url url;
    https_url signature_urls[2]; /* URL.sig; for NAME.sealed, also NAME.sig */
    riddle_atomic_file downloaded, unsealed;
} pull_state;

static int report_error(const char *location, const char *message) {
    print_message("%s: %s", location, message);
    return EXIT_ERROR;
}

static bool is_signature_valid(const riddle_key *signer, int signature_fd, int list_fd) {
    uint8_t signature[sizeof(riddle_signature)];
    ssize_t size = pread(signature_fd, signature, sizeof signature, 0);
    riddle_status status = size < 0 || lseek(list_fd, 0, SEEK_SET) != 0
                               ? RIDDLE_ERROR_SYSTEM
                               : detect_out_of_memory(riddle_verify(
                                     signer, list_fd, (riddle_bytes){signature, (size_t)size}));
    if (status != RIDDLE_ERROR_SIGNATURE)
        fail_unless_ok(status);
    return status == RIDDLE_OK;
}

static int verify_signature(const pull_state *pull, int list_fd) {
    int status = EXIT_ERROR;
    download job = {.url = &pull->url};
    for (size_t i = 0; i < 2 && pull->signature_urls[i].text && status != EXIT_SUCCESS; i++) {
        job = (download){.url = &pull->signature_urls[i],
                         .fd = memfd_create("signature", MFD_CLOEXEC),
                         .max_size = MAX_SIGNATURE_DOWNLOAD_SIZE};
        if (run_download(pull->session, &job))
            status = is_signature_valid(pull->signer, job.fd, list_fd) ? EXIT_SUCCESS
                                                                       : SIGNATURE_MISMATCH;
        close(job.fd);
        if (status == EXIT_ERROR && job.http_status / 100 != 4)
            break;
    }
    return status == EXIT_ERROR ? report_error(job.url->display_text, job.error) : status;
}

/* After a 304 response, the server's current signature must still match the installed list. */
static int verify_unchanged(const pull_state *pull) {
    int fd = open(pull->install.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SIGNATURE_MISMATCH;
    int status = verify_signature(pull, fd);
    close(fd);
    return status == EXIT_SUCCESS ? revalidate_installed_list(&pull->install) : status;
}

/* A downloaded list that is not yet installed. */
typedef struct {
    const pull_state *pull;
    riddle_atomic_file *file;
    riddle_list *list;
    int status, fsync_errno;
} candidate_list;

static int verify_and_open(candidate_list *candidate) {
    int exit_status = verify_signature(candidate->pull, candidate->file->fd);
    if (exit_status != EXIT_SUCCESS)
        return exit_status;
    char path[PATH_MAX];
    riddle_status status =
        riddle_list_open(&candidate->list, riddle_atomic_file_get_path(candidate->file, path));
    if (status == RIDDLE_OK)
        status = riddle_list_verify(candidate->list);
    if (status == RIDDLE_OK)
        return EXIT_SUCCESS;
    return report_error(candidate->pull->url.display_text, status == RIDDLE_ERROR_FORMAT
                                                               ? "not a compiled list"
                                                               : get_status_text(status));
}

/* fsync takes about as long as verification, so the two run in parallel. Its error is saved, since
 * the kernel reports it to only one fsync call. */
static void verify_or_sync(void *context, size_t task_index) {
    candidate_list *candidate = context;
    if (task_index == 0)
        candidate->status = verify_and_open(candidate);
    else if (fsync(candidate->file->fd) != 0)
        candidate->fsync_errno = errno;
}

static int verify_and_install(const pull_state *pull, riddle_atomic_file *file, const char *etag) {
    candidate_list candidate = {.pull = pull, .file = file};
    riddle_run_tasks(2, 2, verify_or_sync, &candidate);
    int status = candidate.status;
    if (status == EXIT_SUCCESS)
        status = candidate.fsync_errno
                     ? report_error(pull->install.path, strerror(candidate.fsync_errno))
                     : install_list(&pull->install, file, candidate.list, etag);
    riddle_list_free(candidate.list);
    return status;
}

static bool is_sealed_file(int fd) {
    char magic[8];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           riddle_is_sealed((riddle_bytes){magic, sizeof magic});
}

static int attempt_pull(pull_state *pull, bool is_conditional) {
    const char *path = pull->install.path, *url = pull->url.display_text;
    if (!riddle_atomic_file_open(&pull->downloaded, path, FILE_SHARED) ||
        (pull->recipient &&
         !riddle_atomic_file_open(&pull->unsealed, path,
                                  access(path, F_OK) == 0 ? FILE_SHARED : FILE_PRIVATE)))
        return report_error(path, strerror(errno));
    char etag[MAX_ETAG_SIZE + 1];
    download job = {.url = &pull->url,
                    .fd = pull->downloaded.fd,
                    .max_size = pull->max_size,
                    .if_none_match =
                        is_conditional && read_installed_etag(path, etag) ? etag : nullptr};
    if (!run_download(pull->session, &job))
        return report_error(url, job.error);
    if (job.http_status == 304)
        return verify_unchanged(pull);
    if (!pull->recipient)
        return is_sealed_file(job.fd) ? report_error(url, "the list is sealed; use --unseal KEY")
                                      : verify_and_install(pull, &pull->downloaded, job.etag);
    lseek(job.fd, 0, SEEK_SET);
    int status = unseal_and_report(pull->recipient, url, job.fd, pull->unsealed.fd, 1);
    return status == EXIT_SUCCESS ? verify_and_install(pull, &pull->unsealed, job.etag) : status;
}

static int pull_with_retry(pull_state *pull) {
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        sleep(attempt);
        pull->downloaded = pull->unsealed = (riddle_atomic_file){.fd = -1};
        int status = attempt_pull(pull, attempt == 0);
        riddle_atomic_file_abort(&pull->downloaded);
        riddle_atomic_file_abort(&pull->unsealed);
        if (status != SIGNATURE_MISMATCH)
            return status;
    }
    print_message("%s: the signature is not valid: the list was modified, or was not signed by the "
                  "key %.16s",
                  pull->url.display_text,
                  format_fingerprint(riddle_key_describe(pull->signer).fingerprint).text);
    return EXIT_NOT_FOUND;
}

static void handle_option(void *context, parsed_option option) {
    pull_state *pull = context;
    const char *text = option.argument;
    // clang-format off
    switch (option.id) {
    case 'o': pull->install.path = text; break;
    case 'q': pull->install.is_quiet = true; break;
    case OPTION_KEY: pull->key_path = text; break;
    case OPTION_NAME: pull->install.expected_name = text; break;
    case OPTION_UNSEAL: pull->unseal_key_path = text; break;
    case OPTION_PASSPHRASE_FILE: pull->passphrase_path = text; break;
    case OPTION_CA: pull->credentials.ca = text; break;
    case OPTION_TOKEN_FILE: pull->credentials.token_path = text; break;
    case OPTION_CERT: pull->credentials.certificate = text; break;
    case OPTION_CERT_KEY: pull->credentials.certificate_key = text; break;
    case OPTION_MAX_SIZE: pull->max_size = parse_amount("size", text, QUANTITY_SIZE); break;
    default: break;
    }
    // clang-format on
}

static int run_pull(int argc, char **argv) {
    pull_state pull = {.install.url = &pull.url, .max_size = UINT64_C(8) << 30};
    int first = parse_options(&pull_command, argc, argv, handle_option, &pull);
    if (argc - first != 1 || !pull.key_path || !pull.install.path ||
        is_stdin_path(pull.install.path))
        fail_usage(&pull_command, "expected one URL, --key and -o FILE");
    pull.url = parse_url(argv[first], "", "");
    pull.signature_urls[0] = parse_url(argv[first], "", ".sig");
    pull.signature_urls[1] = parse_url(argv[first], ".sealed", ".sig");
    riddle_list_free(open_installed_list(pull.install.path)); /* to fail before the download */
    pull.signer = load_key(pull.key_path, ANY_KEY, pull.passphrase_path);
    if (pull.unseal_key_path)
        pull.recipient = load_key(pull.unseal_key_path, PRIVATE_KEY, pull.passphrase_path);
    pull.session = open_session(&pull.credentials);
    int status = pull_with_retry(&pull);
    curl_easy_cleanup(pull.session);
    destroy_url(&pull.url);
    destroy_url(&pull.signature_urls[0]);
    destroy_url(&pull.signature_urls[1]);
    riddle_key_free(pull.signer);
    riddle_key_free(pull.recipient);
    return status;
}

static const option_spec option_specs[] = {
    {0, nullptr, nullptr, "The list"},
    {OPTION_KEY, "key", "NAME.pub", "require a signature by this public key"},
    {'o', "output", "FILE", "install the list as FILE"},
    {OPTION_NAME, "name", "TEXT",
     "require this list name (default: the installed list's, else the URL's or FILE's base name)"},
    {OPTION_UNSEAL, "unseal", "NAME.key", "decrypt a sealed list with this private key"},
    PASSPHRASE_FILE_OPTION(OPTION_PASSPHRASE_FILE),
    {OPTION_MAX_SIZE, "max-size", "SIZE", "reject a download larger than SIZE (default 8GiB)"},
    {'q', "quiet", nullptr, "print only errors and warnings"},
    {0, nullptr, nullptr, "The server"},
    {OPTION_CA, "ca", "FILE", "trust only the CA in FILE, not the system's CAs"},
    {OPTION_TOKEN_FILE, "token-file", "FILE", "send the bearer token in FILE"},
    {OPTION_CERT, "cert", "FILE", "send the client certificate in FILE"},
    {OPTION_CERT_KEY, "cert-key", "FILE", "read the private key of --cert from FILE"},
    UNUSED_THREADS_OPTION,
};

const command pull_command = {
    .name = "pull",
    .summary = PULL_SUMMARY,
    .usage = "URL --key NAME.pub -o FILE [OPTION]...",
    .epilog = "Exit status: 0 installed or unchanged, 1 rejected, 2 error. A failure leaves FILE "
              "unchanged.\n\n"
              "Example:\n  riddle pull https://lists.example/lists/bad.riddle --key team.pub -o "
              "bad.riddle\n",
    .options = option_specs,
    .option_count = COUNT_OF(option_specs),
    .operands = VALUE_TEXT,
    .run = run_pull,
};
