#include "pcap/quic_crypto.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

enum { SECRET_SIZE = 32, MAX_NUMBER_SIZE = 4, SAMPLE_SIZE = 16, TAG_SIZE = 16 };

static const quic_version versions[] = {
    {0x00000001, 0, "quic ", {0x38, 0x76, 0x2c, 0xf7, 0xf5, 0x59, 0x34, 0xb3, 0x4d, 0x17,
                              0x9a, 0xe6, 0xa4, 0xc8, 0x0c, 0xad, 0xcc, 0xbb, 0x7f, 0x0a}},
    {0x6b3343cf, 1, "quicv2 ", {0x0d, 0xed, 0xe3, 0xde, 0xf7, 0x00, 0xa6, 0xdb, 0x81, 0x93,
                                0x81, 0xbe, 0x6e, 0x26, 0x9d, 0xcb, 0xf9, 0xbd, 0x2e, 0xd9}},
    /* Draft 29, which browsers sent in 2020 and 2021. */
    {0xff00001d, 0, "quic ", {0xaf, 0xbf, 0xec, 0x28, 0x99, 0x93, 0xd2, 0x4c, 0x9e, 0x97,
                              0x86, 0xf1, 0x9c, 0x61, 0x11, 0xe0, 0x43, 0x90, 0xa8, 0x99}},
};

const quic_version *find_quic_version(uint32_t number) {
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (versions[i].number == number)
            return &versions[i];
    return nullptr;
}

static void check_openssl_result(bool is_ok) {
    if (!is_ok)
        fail("OpenSSL lacks HMAC-SHA256 or AES-128 for QUIC, or is out of memory");
}

static EVP_CIPHER_CTX *new_cipher(const char *name, bool encrypts) {
    EVP_CIPHER *cipher = EVP_CIPHER_fetch(nullptr, name, nullptr);
    EVP_CIPHER_CTX *context = check_allocation(EVP_CIPHER_CTX_new());
    check_openssl_result(cipher &&
                         EVP_CipherInit_ex2(context, cipher, nullptr, nullptr, encrypts, nullptr));
    EVP_CIPHER_free(cipher);
    return context;
}

static void create_contexts(quic_crypto *crypto) {
    char digest_name[] = "SHA256";
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest_name, 0),
        OSSL_PARAM_construct_end()};
    EVP_MAC *hmac = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
    check_openssl_result(hmac && (crypto->hmac = EVP_MAC_CTX_new(hmac)) &&
                         EVP_MAC_CTX_set_params(crypto->hmac, parameters));
    EVP_MAC_free(hmac);
    crypto->header_cipher = new_cipher("AES-128-ECB", true);
    crypto->payload_cipher = new_cipher("AES-128-GCM", false);
}

/* A `key` without data means the key of the previous call. */
static void compute_hmac(quic_crypto *crypto, riddle_bytes key, span message,
                         uint8_t output[SECRET_SIZE]) {
    check_openssl_result(EVP_MAC_init(crypto->hmac, key.data, key.size, nullptr) &&
                         EVP_MAC_update(crypto->hmac, message.start, span_size(message)) &&
                         EVP_MAC_final(crypto->hmac, output, &(size_t){}, SECRET_SIZE));
}

/* HKDF-Expand-Label (RFC 8446, section 7.1) with an empty context. For an output of at most one
 * block, that is a single HMAC, which is several times as fast as OpenSSL's KDF interface. */
static void expand_label(quic_crypto *crypto, riddle_bytes secret, const char *prefix,
                         const char *label, uint8_t *output, uint8_t size) {
    char info[32] = {0, (char)size};
    char *end = stpcpy(stpcpy(stpcpy(info + 3, "tls13 "), prefix), label);
    info[2] = (char)(end - (info + 3));
    end[1] = 1; /* the block counter, after the context's length 0 */
    uint8_t block[SECRET_SIZE];
    compute_hmac(crypto, secret, span_from_bytes((riddle_bytes){info, (size_t)(end + 2 - info)}),
                 block);
    memcpy(output, block, size);
}

initial_keys derive_initial_keys(quic_crypto *crypto, const quic_version *version,
                                 span connection_id) {
    if (!crypto->hmac)
        create_contexts(crypto);
    uint8_t secret[SECRET_SIZE];
    riddle_bytes secret_bytes = {secret, sizeof secret}, same_secret = {};
    compute_hmac(crypto, (riddle_bytes){version->salt, sizeof version->salt}, connection_id,
                 secret);
    expand_label(crypto, secret_bytes, "", "client in", secret, sizeof secret);
    initial_keys keys;
    const char *prefix = version->label_prefix;
    expand_label(crypto, secret_bytes, prefix, "key", keys.key, sizeof keys.key);
    expand_label(crypto, same_secret, prefix, "iv", keys.iv, sizeof keys.iv);
    expand_label(crypto, same_secret, prefix, "hp", keys.header_key, sizeof keys.header_key);
    return keys;
}

/* Returns the packet number nearest to `expected` whose low `size` bytes are `truncated` (RFC 9000,
 * appendix A.3). */
static uint64_t expand_packet_number(uint64_t truncated, size_t size, uint64_t expected) {
    uint64_t window = UINT64_C(1) << 8 * size, candidate = (expected & ~(window - 1)) | truncated;
    if (candidate + window / 2 <= expected)
        return candidate + window;
    return candidate > expected + window / 2 && candidate >= window ? candidate - window
                                                                    : candidate;
}

bool decrypt_initial(quic_crypto *crypto, const initial_keys *keys, span bytes,
                     size_t number_offset, uint64_t *next_number, span *frames) {
    if (span_size(bytes) < number_offset + MAX_NUMBER_SIZE + SAMPLE_SIZE ||
        span_size(bytes) > UINT16_MAX)
        return false;
    uint8_t mask[2 * SAMPLE_SIZE];
    int size;
    check_openssl_result(
        EVP_EncryptInit_ex2(crypto->header_cipher, nullptr, keys->header_key, nullptr, nullptr) &&
        EVP_EncryptUpdate(crypto->header_cipher, mask, &size,
                          bytes.start + number_offset + MAX_NUMBER_SIZE, SAMPLE_SIZE));
    uint8_t *header = buffer_reserve(&crypto->plaintext, span_size(bytes));
    memcpy(header, bytes.start, number_offset + MAX_NUMBER_SIZE);
    header[0] ^= mask[0] & 0x0f;
    size_t number_size = (header[0] & 3U) + 1, header_size = number_offset + number_size;
    uint64_t number = 0;
    for (size_t i = 0; i < number_size; i++)
        number = number << 8 | (header[number_offset + i] ^= mask[1 + i]);
    number = expand_packet_number(number, number_size, *next_number);

    uint8_t nonce[sizeof keys->iv], tag[TAG_SIZE];
    memcpy(nonce, keys->iv, sizeof nonce);
    for (size_t i = 0; i < sizeof number; i++)
        nonce[sizeof nonce - 1 - i] ^= (uint8_t)(number >> 8 * i);
    memcpy(tag, bytes.end - TAG_SIZE, TAG_SIZE);
    size_t payload_size = span_size(bytes) - header_size - TAG_SIZE;
    uint8_t *payload = header + header_size;
    EVP_CIPHER_CTX *cipher = crypto->payload_cipher;
    check_openssl_result(
        EVP_DecryptInit_ex2(cipher, nullptr, keys->key, nonce, nullptr) &&
        EVP_DecryptUpdate(cipher, nullptr, &size, header, (int)header_size) &&
        EVP_DecryptUpdate(cipher, payload, &size, bytes.start + header_size, (int)payload_size) &&
        EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag));
    if (EVP_DecryptFinal_ex(cipher, payload + payload_size, &size) <= 0)
        return false;
    *next_number = max_size(*next_number, number + 1);
    *frames = (span){payload, payload + payload_size};
    return true;
}

void destroy_quic_crypto(quic_crypto *crypto) {
    EVP_MAC_CTX_free(crypto->hmac);
    EVP_CIPHER_CTX_free(crypto->header_cipher);
    EVP_CIPHER_CTX_free(crypto->payload_cipher);
    buffer_free(&crypto->plaintext);
}
