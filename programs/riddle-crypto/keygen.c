/* riddle keygen, and riddle info for a key. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pipeline.h"
#include "commands.h"
#include "common/json.h"
#include "common/output.h"
#include "io/mapping.h"
#include "trust/certificates.h"
#include "trust/keys.h"

enum { OPTION_BITS = OPTION_LONG_ONLY, OPTION_PASSPHRASE, OPTION_PASSPHRASE_FILE, OPTION_JSON };

typedef struct {
    const char *name, *passphrase_path;
    uint64_t bits;
    size_t threads;
    bool prompts, json;
} key_options;

static void handle_option(void *context, parsed_option option) {
    key_options *options = context;
    if (option.id == 'o')
        options->name = option.argument;
    else if (option.id == 'j')
        options->threads = parse_threads(option.argument);
    else if (option.id == OPTION_BITS)
        options->bits = parse_count("number of bits", option.argument);
    else if (option.id == OPTION_PASSPHRASE_FILE)
        options->passphrase_path = option.argument;
    options->prompts |= option.id == OPTION_PASSPHRASE;
    options->json |= option.id == OPTION_JSON;
}

static void fail_if_exists(const char *path) {
    if (lstat(path, &(struct stat){}) == 0)
        fail("%s: the file exists, and a key is never overwritten; choose another name", path);
}

/* Writes the public key if `passphrase` is nullptr; otherwise the private key. */
static bool write_key(const riddle_key *key, const char *path, const secret *passphrase) {
    riddle_atomic_file file;
    riddle_status status = RIDDLE_ERROR_SYSTEM;
    if (riddle_atomic_file_open(&file, path, passphrase ? FILE_PRIVATE : FILE_SHARED))
        status = passphrase ? riddle_key_write_private(key, file.fd, get_secret_bytes(passphrase))
                            : riddle_key_write_public(key, file.fd);
    if (status == RIDDLE_OK && !riddle_atomic_file_commit(&file, false))
        status = RIDDLE_ERROR_SYSTEM;
    riddle_atomic_file_abort(&file);
    if (status != RIDDLE_OK)
        print_message("%s: %s", path, get_status_text(status));
    return status == RIDDLE_OK;
}

static int run_keygen(int argc, char **argv) {
    key_options options = {.bits = RIDDLE_DEFAULT_KEY_BITS, .threads = riddle_get_cpu_count()};
    if (parse_options(&keygen_command, argc, argv, handle_option, &options) < argc)
        fail_usage(&keygen_command,
                   "keygen takes no arguments; a passphrase is typed or read from a file");
    if (!options.name)
        fail_usage(&keygen_command, "missing -o NAME");
    if (options.bits < RIDDLE_MIN_KEY_BITS || options.bits > RIDDLE_MAX_KEY_BITS ||
        options.bits % 2)
        fail("invalid --bits=%" PRIu64 ": expected an even number from %d to %d", options.bits,
             RIDDLE_MIN_KEY_BITS, RIDDLE_MAX_KEY_BITS);
    path_text private_path = concatenate_path(options.name, ".key", ""),
              public_path = concatenate_path(options.name, ".pub", "");
    fail_if_exists(private_path.text);
    fail_if_exists(public_path.text);
    secret passphrase = {};
    if (options.passphrase_path)
        read_secret(&passphrase, options.passphrase_path, "passphrase");
    else if (options.prompts)
        prompt_for_passphrase(&passphrase, private_path.text, true);

    riddle_key *key;
    options.threads = riddle_is_memory_limited() ? 1 : options.threads;
    fail_unless_ok(detect_out_of_memory(
        riddle_key_generate_on_threads(&key, (unsigned)options.bits, (unsigned)options.threads)));
    bool is_written = write_key(key, private_path.text, &passphrase);
    if (is_written && !(is_written = write_key(key, public_path.text, nullptr)))
        unlink(private_path.text);
    wipe_secret(&passphrase);
    if (is_written)
        output_format("%s  %s\n", format_fingerprint(riddle_key_describe(key).fingerprint).text,
                      public_path.text);
    riddle_key_free(key);
    return is_written ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_info(int argc, char **argv) {
    key_options options = {};
    int first = parse_options(&key_info_command, argc, argv, handle_option, &options);
    if (argc - first != 1)
        fail_usage(&key_info_command, "expected one file");
    riddle_key *key = load_key(argv[first], ANY_KEY, options.passphrase_path);
    riddle_key_info info = riddle_key_describe(key);
    riddle_key_free(key);
    const char *kind = info.is_private ? "RSA private key" : "RSA public key";
    buffer text = {};
    if (options.json) {
        json_begin_object(&text);
        json_write_string(&text, "kind", kind);
        json_write_number(&text, "bits", info.bits);
        json_write_number(&text, "exponent", info.exponent);
        json_write_string(&text, "fingerprint", format_fingerprint(info.fingerprint).text);
        json_end_object(&text);
    } else {
        buffer_append_format(
            &text,
            "kind:         %s\nbits:         %u\nexponent:     %" PRIu64 "\nfingerprint:  %s\n",
            kind, info.bits, info.exponent, format_fingerprint(info.fingerprint).text);
    }
    output_buffer(&text);
    buffer_free(&text);
    return EXIT_SUCCESS;
}

static const option_spec keygen_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {'o', "output", "NAME", "write the private NAME.key and the public NAME.pub"},
    {OPTION_BITS, "bits", "NUM", "generate a key of NUM bits, from 2048 to 16384 (default 3072)"},
    {OPTION_PASSPHRASE, "passphrase", nullptr,
     "prompt for a passphrase, and encrypt the private key with it"},
    PASSPHRASE_FILE_OPTION(OPTION_PASSPHRASE_FILE),
    THREADS_OPTION,
};

const command keygen_command = {
    .name = "keygen",
    .summary = KEYGEN_SUMMARY,
    .usage = "-o NAME [--bits NUM] [--passphrase]",
    .epilog =
        "The key's fingerprint is printed.\n\nExample:\n  riddle keygen -o team --passphrase\n",
    .options = keygen_specs,
    .option_count = COUNT_OF(keygen_specs),
    .operands = VALUE_TEXT,
    .run = run_keygen,
};

static const option_spec info_specs[] = {
    {OPTION_JSON, "json", nullptr, nullptr},
    PASSPHRASE_FILE_OPTION(OPTION_PASSPHRASE_FILE),
    UNUSED_THREADS_OPTION,
};

const command key_info_command = {
    .name = "info",
    .summary = "Describes a key.",
    .usage = "[--json] KEY",
    .epilog = "",
    .options = info_specs,
    .option_count = COUNT_OF(info_specs),
    .run = run_info,
};
