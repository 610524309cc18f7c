/* riddle sign, verify, seal and unseal: commands with a key, one input and one output. */
#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pipeline.h"
#include "commands.h"
#include "common/input.h"
#include "common/output.h"
#include "common/progress.h"
#include "trust/certificates.h"
#include "trust/keys.h"

enum { OPTION_KEY = OPTION_LONG_ONLY, OPTION_PASSPHRASE_FILE };

typedef struct {
    buffer key_paths, keys;
    const char *passphrase_path, *path, *name;
    const char *target_path; /* the output, or the signature to verify */
    path_text default_target_path;
    int fd;
    size_t threads;
} file_job;

static void handle_option(void *context, parsed_option option) {
    file_job *job = context;
    if (option.id == OPTION_KEY)
        BUFFER_PUSH(&job->key_paths, const char *) = option.argument;
    else if (option.id == OPTION_PASSPHRASE_FILE)
        job->passphrase_path = option.argument;
    else if (option.id == 'j')
        job->threads = parse_threads(option.argument);
    else if (option.id == 'o' || option.id == 's')
        job->target_path = option.argument;
}

static int open_or_fail(const char *path) {
    int fd = is_stdin_path(path) ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        fail("%s: %s", path, strerror(errno));
    return fd;
}

static size_t get_key_count(const file_job *job) {
    return BUFFER_COUNT(&job->key_paths, const char *);
}

static const char *get_key_path(const file_job *job, size_t index) {
    return BUFFER_ITEMS(&job->key_paths, const char *)[index];
}

/* The default target path is the input path plus `suffix`. If `suffix` is nullptr, -o is required.
 */
static const riddle_key *const *init_job(file_job *job, const command *subcommand, int argc,
                                         char **argv, key_requirement requirement,
                                         const char *suffix) {
    *job = (file_job){.threads = riddle_get_cpu_count()};
    int first = parse_options(subcommand, argc, argv, handle_option, job);
    size_t max_key_count = subcommand == &seal_command ? RIDDLE_MAX_RECIPIENTS : 1;
    if (argc - first > 1 || (argc == first && suffix))
        fail_usage(subcommand, "expected one file");
    if (get_key_count(job) == 0 || get_key_count(job) > max_key_count)
        fail_usage(subcommand,
                   max_key_count > 1 ? "expected --key for each recipient, up to %zu"
                                     : "expected %zu --key",
                   max_key_count);
    job->path = first < argc ? argv[first] : "-";
    job->name = get_display_name(job->path);
    if (!job->target_path && (!suffix || is_stdin_path(job->path)))
        fail_usage(subcommand, "missing %s",
                   subcommand == &verify_command ? "--signature FILE"
                                                 : "-o FILE, or -o - for standard output");
    if (!job->target_path) {
        job->default_target_path = concatenate_path(job->path, suffix, "");
        job->target_path = job->default_target_path.text;
    }
    for (size_t i = 0; i <= get_key_count(job) && is_stdin_path(job->path); i++) {
        const char *secret_path =
            i < get_key_count(job) ? get_key_path(job, i) : job->passphrase_path;
        if (secret_path && is_stdin_path(secret_path))
            fail_usage(subcommand,
                       "the data is standard input, so the key and its passphrase cannot be");
    }
    if (subcommand == &seal_command && is_pem_file_with(job->path, "PUBLIC KEY-----"))
        fail("%s: this is a public key, not data; each recipient needs its own --key", job->path);
    job->fd = open_or_fail(job->path);
    /* No message here uses OpenSSL's error strings, and loading them slows a small job. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS, nullptr);
    for (size_t i = 0; i < get_key_count(job); i++)
        BUFFER_PUSH(&job->keys, riddle_key *) =
            load_key(get_key_path(job, i), requirement, job->passphrase_path);
    return BUFFER_ITEMS(&job->keys, const riddle_key *);
}

static int destroy_job(file_job *job, int status) {
    progress_finish();
    for (size_t i = 0; i < get_key_count(job); i++)
        riddle_key_free(BUFFER_ITEMS(&job->keys, riddle_key *)[i]);
    buffer_free(&job->keys);
    buffer_free(&job->key_paths);
    return status;
}

static void open_output(const file_job *job, riddle_atomic_file *file, file_access access,
                        bool is_text) {
    const char *path = is_stdin_path(job->target_path) ? "/dev/stdout" : job->target_path;
    for (size_t i = 0; i <= get_key_count(job); i++)
        if (is_same_file(i < get_key_count(job) ? get_key_path(job, i) : job->path, path))
            fail("%s: the output would overwrite an input; choose another -o", job->target_path);
    if ((job->passphrase_path && is_same_file(job->passphrase_path, path)) ||
        (!is_stdin_path(job->target_path) && is_pem_file_with(path, "PRIVATE KEY-----")))
        fail(
            "%s: the file holds a key or passphrase, which is never overwritten; choose another -o",
            job->target_path);
    if (!riddle_atomic_file_open(file, path, access))
        fail("%s: %s", path, strerror(errno));
    if (!is_text && isatty(file->fd))
        fail("binary output is not written to a terminal; use -o FILE");
}

static int close_output(const file_job *job, riddle_atomic_file *file, int status) {
    if (status == EXIT_SUCCESS && !riddle_atomic_file_commit(file, true))
        fail("%s: %s", job->target_path, strerror(errno));
    riddle_atomic_file_abort(file);
    return status;
}

static int report_status(const file_job *job, riddle_status status) {
    if (status != RIDDLE_OK)
        print_message("%s to %s: %s", job->name, job->target_path,
                      get_status_text(detect_out_of_memory(status)));
    return status == RIDDLE_OK ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_sign(int argc, char **argv) {
    file_job job;
    const riddle_key *key = *init_job(&job, &sign_command, argc, argv, PRIVATE_KEY, ".sig");
    riddle_atomic_file output;
    open_output(&job, &output, FILE_SHARED, false);
    progress_start_reading("signing", job.fd);
    riddle_signature signature;
    riddle_status status = riddle_sign(key, job.fd, &signature);
    if (status == RIDDLE_OK && !riddle_write_all(output.fd, signature.bytes, signature.size))
        status = RIDDLE_ERROR_SYSTEM;
    return destroy_job(&job, close_output(&job, &output, report_status(&job, status)));
}

static int run_verify(int argc, char **argv) {
    file_job job;
    const riddle_key *key = *init_job(&job, &verify_command, argc, argv, ANY_KEY, ".sig");
    uint8_t signature[sizeof(riddle_signature)];
    ssize_t size = riddle_read_all(open_or_fail(job.target_path), signature, sizeof signature);
    if (size < 0)
        fail("%s: %s", job.target_path, strerror(errno));
    progress_start_reading("verifying", job.fd);
    riddle_status status =
        detect_out_of_memory(riddle_verify(key, job.fd, (riddle_bytes){signature, (size_t)size}));
    if (status == RIDDLE_OK)
        output_format("%s: OK\n", job.name);
    else if (status == RIDDLE_ERROR_SIGNATURE)
        print_message("%s: the signature is not valid: the file was modified, or %s is not an "
                      "RSA-PSS signature by the key %.16s",
                      job.name, job.target_path,
                      format_fingerprint(riddle_key_describe(key).fingerprint).text);
    else
        fail("%s: %s", job.name, get_status_text(status));
    return destroy_job(&job, status == RIDDLE_OK ? EXIT_FOUND : EXIT_NOT_FOUND);
}

static int run_seal(int argc, char **argv) {
    file_job job;
    const riddle_key *const *keys = init_job(&job, &seal_command, argc, argv, ANY_KEY, nullptr);
    riddle_atomic_file output;
    open_output(&job, &output, FILE_SHARED, false);
    progress_start_reading("sealing", job.fd);
    int status = report_status(&job, riddle_seal_on_threads(keys, get_key_count(&job), job.fd,
                                                            output.fd, (unsigned)job.threads));
    return destroy_job(&job, close_output(&job, &output, status));
}

static int run_unseal(int argc, char **argv) {
    file_job job;
    const riddle_key *key = *init_job(&job, &unseal_command, argc, argv, PRIVATE_KEY, nullptr);
    riddle_atomic_file output;
    open_output(&job, &output, FILE_PRIVATE, true);
    if (!isatty(output.fd)) /* where the data would mix with the progress line */
        progress_start_reading("unsealing", job.fd);
    int status = unseal_and_report(key, job.name, job.fd, output.fd, job.threads);
    return destroy_job(&job, close_output(&job, &output, status));
}

static const option_spec sign_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_KEY, "key", "NAME.key", "sign with this private key"},
    {'o', "output", "FILE",
     "write the signature to this file (default: the input's name plus .sig)"},
    PASSPHRASE_FILE_OPTION(OPTION_PASSPHRASE_FILE),
    UNUSED_THREADS_OPTION,
};

const command sign_command = {
    .name = "sign",
    .summary = SIGN_SUMMARY,
    .usage = "--key NAME.key FILE",
    .epilog = "Example:\n  riddle sign --key team.key bad.riddle\n",
    .options = sign_specs,
    .option_count = COUNT_OF(sign_specs),
    .run = run_sign,
};

static const option_spec verify_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_KEY, "key", "NAME.pub", "require a signature by this public key"},
    {'s', "signature", "FILE",
     "read the signature from this file (default: the input's name plus .sig)"},
    {OPTION_PASSPHRASE_FILE, "passphrase-file", "FILE", nullptr},
    UNUSED_THREADS_OPTION,
};

const command verify_command = {
    .name = "verify",
    .summary = VERIFY_SUMMARY,
    .usage = "--key NAME.pub FILE",
    .epilog = "Exit status: 0 valid, 1 not valid, 2 error.\n\nExample:\n  "
              "riddle verify --key team.pub bad.riddle\n",
    .options = verify_specs,
    .option_count = COUNT_OF(verify_specs),
    .run = run_verify,
};

static const option_spec seal_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_KEY, "key", "NAME.pub", "encrypt for this public key; may repeat"},
    {'o', "output", "FILE", "write the sealed data to FILE"},
    {OPTION_PASSPHRASE_FILE, "passphrase-file", "FILE", nullptr},
    THREADS_OPTION,
};

const command seal_command = {
    .name = "seal",
    .summary = SEAL_SUMMARY,
    .usage = "--key NAME.pub [--key NAME.pub]... [FILE] -o OUT",
    .epilog =
        "Sealing does not authenticate the sender: sign the file first.\n\nExample:\n  riddle seal "
        "--key ann.pub "
        "--key bo.pub bad.riddle -o bad.riddle.sealed\n",
    .options = seal_specs,
    .option_count = COUNT_OF(seal_specs),
    .run = run_seal,
};

static const option_spec unseal_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_KEY, "key", "NAME.key", "decrypt with this private key"},
    {'o', "output", "FILE", "write the decrypted data to FILE, with mode 0600"},
    PASSPHRASE_FILE_OPTION(OPTION_PASSPHRASE_FILE),
    THREADS_OPTION,
};

const command unseal_command = {
    .name = "unseal",
    .summary = UNSEAL_SUMMARY,
    .usage = "--key NAME.key [FILE] -o OUT",
    .epilog =
        "Exit status: 0 decrypted, 1 modified or sealed for another key, 2 error.\n\nExample:\n  "
        "riddle unseal "
        "--key ann.key bad.riddle.sealed -o bad.riddle\n",
    .options = unseal_specs,
    .option_count = COUNT_OF(unseal_specs),
    .run = run_unseal,
};
