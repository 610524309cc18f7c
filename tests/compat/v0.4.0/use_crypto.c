/* crypto.h. */
#include <fcntl.h>
#include <unistd.h>

#include <riddle/crypto.h>

#include "expect.h"

/* The descriptors stay open until the program exits. */
static int open_input(const char *path) {
    return open(path, O_RDONLY);
}

static int create_output(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

static void use_signatures(const riddle_key *private_key, const riddle_key *public_key) {
    riddle_signature signature;
    EXPECT_OK(riddle_sign(private_key, open_input("plain"), &signature));
    riddle_bytes encoded = make_bytes(signature.bytes, signature.size);
    EXPECT_OK(riddle_verify(public_key, open_input("plain"), encoded));
    EXPECT(riddle_verify(public_key, open_input("key.pub"), encoded) == RIDDLE_ERROR_SIGNATURE);
}

static void use_sealing(const riddle_key *private_key, const riddle_key *public_key) {
    riddle_fingerprint recipient;
    EXPECT_OK(riddle_seal(&public_key, 1, open_input("plain"), create_output("sealed")));
    EXPECT(riddle_is_sealed(read_file("sealed")) &&
           riddle_may_be_whole_sealed(read_file("sealed")));
    EXPECT_OK(riddle_unseal_on_threads(private_key, open_input("sealed"), create_output("first"),
                                       &recipient, 2));
    EXPECT_OK(
        riddle_seal_on_threads(&public_key, 1, open_input("first"), create_output("sealed"), 2));
    EXPECT_OK(
        riddle_unseal(private_key, open_input("sealed"), create_output("second"), &recipient));
    EXPECT(equals_string(read_file("second"), "text") && RIDDLE_MAX_RECIPIENTS >= 1000);
}

static void use_keys(void) {
    riddle_key *generated, *private_key, *public_key;
    EXPECT(RIDDLE_DEFAULT_KEY_BITS >= RIDDLE_MIN_KEY_BITS);
    EXPECT(riddle_key_generate(&generated, RIDDLE_MAX_KEY_BITS + 2) == RIDDLE_ERROR_KEY);
    EXPECT_OK(riddle_key_generate_on_threads(&generated, 2048, 2));
    EXPECT_OK(riddle_key_write_public(generated, create_output("key.pub")));
    EXPECT_OK(riddle_key_write_private(generated, create_output("key"), make_string("")));
    EXPECT_OK(riddle_key_read(&public_key, read_file("key.pub"), make_string("")));
    EXPECT_OK(riddle_key_read(&private_key, read_file("key"), make_string("")));
    riddle_key_info info = riddle_key_describe(public_key),
                    original = riddle_key_describe(generated);
    EXPECT(info.bits == 2048 && info.exponent == 65537 && !info.is_private && original.is_private);
    EXPECT(memcmp(info.fingerprint.bytes, original.fingerprint.bytes, 32) == 0);

    EXPECT(write(create_output("plain"), "text", 4) == 4);
    use_signatures(private_key, public_key);
    use_sealing(private_key, public_key);
    riddle_key_free(public_key);
    riddle_key_free(private_key);
    riddle_key_free(generated);
}

static void use_primes(void) {
    riddle_decimal prime;
    riddle_primality result;
    unsigned witness;
    EXPECT_OK(riddle_prime_generate(64, &prime));
    EXPECT(riddle_prime_test(prime.text, &result) == RIDDLE_OK && result == RIDDLE_PRIME);
    EXPECT(riddle_prime_test("1", &result) == RIDDLE_OK && result == RIDDLE_NEITHER);
    EXPECT_OK(riddle_prime_test_by_fermat("341", &result, &witness));
    EXPECT(result == RIDDLE_COMPOSITE && witness == 3 && RIDDLE_MAX_PRIME_BITS >= 8192);
}

int main(void) {
    use_keys();
    use_primes();
    return EXIT_SUCCESS;
}
