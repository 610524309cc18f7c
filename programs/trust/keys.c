#include "trust/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "common/input.h"
#include "common/message.h"
#include "io/source.h"
#include "record/excerpt.h"
#include "text/hex.h"
#include "text/span.h"

enum { MAX_KEY_FILE_SIZE = 64 << 10, MAX_PEM_PREAMBLE_SIZE = 512 };

/* Returns the size. Text with a byte order mark is converted to UTF-8; DER is unchanged. */
static size_t read_small_file(const char *path, uint8_t contents[MAX_KEY_FILE_SIZE + 1]) {
    riddle_source *source;
    riddle_error error;
    size_t size;
    if (open_operand(&source, path, (riddle_source_options){}, &error) != RIDDLE_OK ||
        riddle_read_source_fully(source, contents, MAX_KEY_FILE_SIZE + 1, &size, &error) !=
            RIDDLE_OK)
        fail_with_error(&error);
    if (size > MAX_KEY_FILE_SIZE)
        fail("%s: the file is over %d KiB, the limit for a key or secret", get_display_name(path),
             MAX_KEY_FILE_SIZE >> 10);
    riddle_source_close(source);
    return size;
}

void read_secret(secret *result, const char *path, const char *description) {
    static uint8_t contents[MAX_KEY_FILE_SIZE + 1];
    span line = {contents, contents + read_small_file(path, contents)};
    line.end = find_byte(line, '\n');
    consume_suffix(&line, "\r");
    if (is_empty(line) || span_size(line) > MAX_SECRET_SIZE || find_byte(line, '\0') < line.end)
        fail("%s: the first line must be the %s, of 1 to %d bytes", path, description,
             MAX_SECRET_SIZE);
    *(char *)mempcpy(result->text, line.start, span_size(line)) = '\0';
    OPENSSL_cleanse(contents, sizeof contents);
}

void read_token(secret *result, const char *path) {
    read_secret(result, path, "token");
    span token = trim_blanks(span_from_string(result->text));
    bool is_printable = !is_empty(token);
    for (const uint8_t *byte = token.start; byte < token.end; byte++)
        is_printable &= *byte > ' ' && *byte < 0x7f;
    if (!is_printable)
        fail("%s: a token must be printable ASCII without spaces; 'openssl rand -hex 32' makes one",
             path);
    memmove(result->text, token.start, span_size(token));
    result->text[span_size(token)] = '\0';
}

void prompt_for_passphrase(secret *passphrase, const char *key_path, bool confirms) {
    /* Without a terminal, OpenSSL would read the passphrase from standard input, which may be the
     * data. */
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0)
        fail("%s: no terminal to prompt for the passphrase; use --passphrase-file", key_path);
    close(terminal);
    char prompt[160];
    snprintf(prompt, sizeof prompt,
             "Passphrase for %s: ", riddle_make_excerpt(span_from_string(key_path)).text);
    if (EVP_read_pw_string_min(passphrase->text, 1, MAX_SECRET_SIZE, prompt, confirms) != 0)
        fail("no passphrase was given");
}

void wipe_secret(secret *value) {
    OPENSSL_cleanse(value, sizeof *value);
}

riddle_status detect_out_of_memory(riddle_status status) {
    return status != RIDDLE_OK && errno == ENOMEM ? RIDDLE_ERROR_MEMORY : status;
}

static size_t count_occurrences(riddle_bytes text, const char *part) {
    size_t count = 0;
    for (span rest = span_from_bytes(text);
         (rest.start = memmem(rest.start, span_size(rest), part, strlen(part))); rest.start++)
        count++;
    return count;
}

/* Only one key would be loaded, so that sealing would omit the other recipients. */
static bool has_several_keys(riddle_bytes pem) {
    size_t key_count = count_occurrences(pem, "KEY-----") / 2; /* a BEGIN and an END line each */
    return (key_count ? key_count : count_occurrences(pem, "-----BEGIN CERTIFICATE")) > 1;
}

riddle_key *load_key(const char *path, key_requirement requirement, const char *passphrase_path) {
    static uint8_t contents[MAX_KEY_FILE_SIZE + 1];
    riddle_bytes encoded = {contents, read_small_file(path, contents)};
    if (requirement == ANY_KEY && has_several_keys(encoded))
        fail("%s: the file holds several keys; put each in its own file", path);
    riddle_key *key;
    riddle_status status = detect_out_of_memory(riddle_key_read(&key, encoded, (riddle_bytes){}));
    if (status == RIDDLE_ERROR_PASSPHRASE) {
        secret passphrase;
        if (passphrase_path)
            read_secret(&passphrase, passphrase_path, "passphrase");
        else
            prompt_for_passphrase(&passphrase, path, false);
        status =
            detect_out_of_memory(riddle_key_read(&key, encoded, get_secret_bytes(&passphrase)));
        span value = span_from_string(passphrase.text);
        bool has_padding = span_size(trim_blanks(value)) < span_size(value);
        wipe_secret(&passphrase);
        if (status == RIDDLE_ERROR_PASSPHRASE && has_padding)
            print_message("warning: the spaces around the passphrase are part of it");
    }
    OPENSSL_cleanse(contents, sizeof contents);
    if (status != RIDDLE_OK)
        fail("%s: %s", path,
             status == RIDDLE_ERROR_FORMAT ? "not a key in PEM or DER; 'riddle keygen' makes one"
                                           : get_status_text(status));
    if (requirement == PRIVATE_KEY && !riddle_key_describe(key).is_private)
        fail("%s: this is a public key; the command needs the private key, NAME.key", path);
    return key;
}

bool is_pem_file_with(const char *path, const char *label) {
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    static uint8_t contents[MAX_KEY_FILE_SIZE];
    ssize_t size =
        status.st_size <= MAX_KEY_FILE_SIZE ? riddle_read_all(fd, contents, sizeof contents) : 0;
    close(fd);
    span text = {contents, contents + (size > 0 ? size : 0)};
    /* Only a short preamble may precede the first block, or any text that quotes a key would count.
     */
    span preamble = {contents, contents + min_size(span_size(text), MAX_PEM_PREAMBLE_SIZE)};
    bool has_label = contains_text(preamble, "-----BEGIN ") && find_byte(text, '\0') == text.end &&
                     contains_text(text, label);
    OPENSSL_cleanse(contents, span_size(text));
    return has_label;
}

fingerprint_hex format_fingerprint(riddle_fingerprint fingerprint) {
    fingerprint_hex hex = {};
    write_hex(hex.text, fingerprint.bytes, sizeof fingerprint.bytes);
    return hex;
}

int unseal_and_report(const riddle_key *key, const char *name, int input_fd, int output_fd,
                      size_t threads) {
    riddle_fingerprint sealed_for;
    riddle_status status = detect_out_of_memory(
        riddle_unseal_on_threads(key, input_fd, output_fd, &sealed_for, (unsigned)threads));
    if (status == RIDDLE_ERROR_WRONG_KEY)
        print_message("%s: not sealed for this key (%.16s); the first recipient is %.16s", name,
                      format_fingerprint(riddle_key_describe(key).fingerprint).text,
                      format_fingerprint(sealed_for).text);
    else if (status == RIDDLE_ERROR_DAMAGED)
        print_message("%s: the file was modified, truncated or extended after sealing", name);
    else if (status == RIDDLE_ERROR_SYSTEM)
        print_message("cannot read %s, or write the decrypted data: %s", name,
                      get_status_text(status));
    else if (status != RIDDLE_OK)
        print_message("%s: %s", name,
                      status == RIDDLE_ERROR_FORMAT ? "not a sealed file"
                                                    : get_status_text(status));
    return status == RIDDLE_OK                                                  ? EXIT_FOUND
           : status == RIDDLE_ERROR_WRONG_KEY || status == RIDDLE_ERROR_DAMAGED ? EXIT_NOT_FOUND
                                                                                : EXIT_ERROR;
}
