/* Loads the keys, passphrases and tokens that options name. These functions exit on failure. */
#ifndef RIDDLE_TRUST_KEYS_H
#define RIDDLE_TRUST_KEYS_H

#include "common/buffer.h"
#include "riddle/crypto.h"

// clang-format off
#define PASSPHRASE_FILE_OPTION(id) {id, "passphrase-file", "FILE", "read the key's passphrase from the first line of FILE"}
// clang-format on

enum { MAX_SECRET_SIZE = 1000 };

typedef struct {
    char text[MAX_SECRET_SIZE + 1];
} secret;

static inline riddle_bytes get_secret_bytes(const secret *value) {
    return (riddle_bytes){value->text, strlen(value->text)};
}

/* Reads the first line of the file. `description` names the secret in messages. */
void read_secret(secret *result, const char *path, const char *description);
void read_token(secret *result, const char *path);
void prompt_for_passphrase(secret *passphrase, const char *key_path, bool confirms);
void wipe_secret(secret *value);

/* When out of memory, OpenSSL fails just as it does for a bad key, passphrase or file. Called
 * directly after the failing call, this returns RIDDLE_ERROR_MEMORY if errno says so; otherwise
 * `status`. */
riddle_status detect_out_of_memory(riddle_status status);

typedef enum { ANY_KEY, PRIVATE_KEY } key_requirement;

/* `passphrase_path` may be nullptr. */
riddle_key *load_key(const char *path, key_requirement requirement, const char *passphrase_path);

/* Whether `path` is a regular PEM file with a block whose label ends in `label`. */
bool is_pem_file_with(const char *path, const char *label);

typedef struct {
    char text[2 * sizeof(riddle_fingerprint) + 1];
} fingerprint_hex;

fingerprint_hex format_fingerprint(riddle_fingerprint fingerprint);

/* Unseals, and prints a message on failure. Returns an exit status. */
int unseal_and_report(const riddle_key *key, const char *name, int input_fd, int output_fd,
                      size_t threads);

#endif
