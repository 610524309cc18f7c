/* The public API of libriddle-crypto. tests/cli/test_crypto.py compares its results with openssl.
 */
#include <errno.h>
#include <openssl/crypto.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "riddle/crypto.h"
#include "support.h"

enum { DATA_SIZE = 1 << 20 };

static uint8_t data[DATA_SIZE];
static riddle_key *private_key;
static atomic_size_t allocation_count;

static int rewind_file(int fd) {
    assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
    return fd;
}

/* The file holds the first `size` bytes of `data`. */
static int create_file(size_t size) {
    int fd = memfd_create("test", 0);
    assert_int_equal(write(fd, data, size), size);
    return rewind_file(fd);
}

static int create_sealed_file(unsigned threads) {
    int plain_fd = create_file(DATA_SIZE), sealed_fd = create_file(0);
    const riddle_key *recipient = private_key;
    assert_ok(threads > 1 ? riddle_seal_on_threads(&recipient, 1, plain_fd, sealed_fd, threads)
                          : riddle_seal(&recipient, 1, plain_fd, sealed_fd));
    close(plain_fd);
    return rewind_file(sealed_fd);
}

static void assert_round_trip(unsigned seal_threads, unsigned unseal_threads) {
    static uint8_t actual[DATA_SIZE + 1];
    int sealed_fd = create_sealed_file(seal_threads), output_fd = create_file(0);
    assert_ok(unseal_threads > 1 ? riddle_unseal_on_threads(private_key, sealed_fd, output_fd,
                                                            nullptr, unseal_threads)
                                 : riddle_unseal(private_key, sealed_fd, output_fd, nullptr));
    assert_int_equal(pread(output_fd, actual, sizeof actual, 0), DATA_SIZE);
    assert_memory_equal(actual, data, DATA_SIZE);
    close(sealed_fd);
    close(output_fd);
}

static void test_parallel_unseal_of_serial_seal(void **) {
    assert_round_trip(1, 3);
}

static void test_serial_unseal_of_parallel_seal(void **) {
    assert_round_trip(3, 1);
}

static void test_errno_of_another_thread_is_reported(void **) {
    unsigned threads = 3;
    int sealed_fd = create_sealed_file(1);
    assert_int_equal(riddle_unseal_on_threads(private_key, sealed_fd, -1, nullptr, threads),
                     RIDDLE_ERROR_SYSTEM);
    assert_int_equal(errno, EBADF);
    close(sealed_fd);
}

static void test_signature_covers_the_last_byte(void **) {
    riddle_signature signature;
    int complete_fd = create_file(DATA_SIZE), truncated_fd = create_file(DATA_SIZE - 1);
    assert_ok(riddle_sign(private_key, complete_fd, &signature));
    riddle_bytes bytes = {signature.bytes, signature.size};
    assert_ok(riddle_verify(private_key, rewind_file(complete_fd), bytes));
    assert_int_equal(riddle_verify(private_key, truncated_fd, bytes), RIDDLE_ERROR_SIGNATURE);
    close(complete_fd);
    close(truncated_fd);
}

static void test_empty_input_is_not_a_key(void **) {
    riddle_key *key;
    assert_int_equal(riddle_key_read(&key, (riddle_bytes){}, (riddle_bytes){}),
                     RIDDLE_ERROR_FORMAT);
    assert_null(key);
}

static void *counting_malloc(size_t size, const char *, int) {
    allocation_count++;
    return malloc(size);
}

static size_t count_allocations_to_read(riddle_bytes encoded, const char *passphrase,
                                        riddle_status expected) {
    riddle_key *key;
    size_t initial_count = allocation_count;
    assert_int_equal(riddle_key_read(&key, encoded, bytes_from_string(passphrase)), expected);
    riddle_key_free(key);
    return allocation_count - initial_count;
}

/* OpenSSL allocates in each iteration of PBKDF2, so allocations measure the work without a clock.
 */
static void test_wrong_passphrase_is_tried_once(void **) {
    char pem[4096];
    int fd = create_file(0);
    assert_ok(riddle_key_write_private(private_key, fd, bytes_from_string("right")));
    riddle_bytes encoded = {pem, (size_t)pread(fd, pem, sizeof pem, 0)};
    size_t baseline = count_allocations_to_read(encoded, "right", RIDDLE_OK);
    assert_in_range(count_allocations_to_read(encoded, "wrong", RIDDLE_ERROR_PASSPHRASE), 0,
                    baseline * 3 / 2);
    close(fd);
}

static int set_up(void **) {
    uint64_t state = 1;
    for (size_t i = 0; i < DATA_SIZE; i++)
        data[i] = (uint8_t)next_random(&state);
    return !CRYPTO_set_mem_functions(counting_malloc, nullptr, nullptr) ||
           riddle_key_generate(&private_key, RIDDLE_MIN_KEY_BITS) != RIDDLE_OK;
}

static int tear_down(void **) {
    riddle_key_free(private_key);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parallel_unseal_of_serial_seal),
        cmocka_unit_test(test_serial_unseal_of_parallel_seal),
        cmocka_unit_test(test_errno_of_another_thread_is_reported),
        cmocka_unit_test(test_signature_covers_the_last_byte),
        cmocka_unit_test(test_empty_input_is_not_a_key),
        cmocka_unit_test(test_wrong_passphrase_is_tried_once),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
