/* Case folding against libc, for every character there is. */
#include <wchar.h>
#include <wctype.h>

#include "numeric.h"
#include "oracle.h"
#include "text/bulk.h"
#include "text/fold.h"
#include "text/utf8.h"

static uint32_t fold_one(const riddle_case_folder *case_folder, uint32_t code) {
    uint8_t bytes[8];
    size_t size = wcrtomb((char *)bytes, (wchar_t)code, nullptr);
    utf8_char decoded = utf8_decode_last(bytes, size);
    assert_int_equal(decoded.code, code);
    assert_int_equal(decoded.size, size);
    size_t folded_size = riddle_fold(case_folder, bytes, bytes, size, nullptr);
    assert_at_most(folded_size, size);
    assert_at_most(size, FOLD_MAX_SHRINK * folded_size);
    wchar_t folded = 0;
    assert_int_equal(mbrtowc(&folded, (char *)bytes, folded_size, nullptr), folded_size);
    return (uint32_t)folded;
}

static void test_folding_matches_libc(void **) {
    riddle_charset charset;
    assert_ok(riddle_charset_open(&charset, true));
    riddle_case_folder full, to_ascii;
    riddle_case_folder_init(&full, &charset, false);
    riddle_case_folder_init(&to_ascii, &charset, true);
    for (uint32_t code = 1; code <= 0x10ffff; code = code == 0xd7ff ? 0xe000 : code + 1) {
        uint32_t folded = fold_one(&full, code), upper = towupper(code);
        assert_int_equal(towupper(folded), upper);
        assert_true(upper == code || fold_one(&full, upper) == folded);
        assert_true(folded >= 0x80 || fold_one(&to_ascii, code) == folded);
        /* Word boundaries are tested on folded text. */
        assert_int_equal(!iswalnum(code), !iswalnum(folded));
    }
    riddle_charset_close(&charset);
}

/* The text spans several blocks, so characters straddle block boundaries. */
static void test_folding_across_blocks(void **) {
    riddle_charset charset;
    assert_ok(riddle_charset_open(&charset, true));
    riddle_case_folder case_folder;
    riddle_case_folder_init(&case_folder, &charset, false);
    static const uint32_t codes[] = {'A', 0x42f, 0x44f, 0xc9, 0x17f, 0x1e9e, 0x2c6f, 0x10400};
    static uint8_t text[40000], expected[sizeof text];
    for (uint64_t seed = 0; seed < 40; seed++) {
        uint64_t random = seed;
        size_t size = 0, expected_size = 0;
        while (size + UTF8_MAX_SIZE <= sizeof text) {
            uint32_t code = codes[next_random(&random) % COUNT_OF(codes)];
            size += wcrtomb((char *)text + size, (wchar_t)code, nullptr);
            expected_size += wcrtomb((char *)expected + expected_size,
                                     (wchar_t)fold_one(&case_folder, code), nullptr);
        }
        assert_int_equal(riddle_fold(&case_folder, text, text, size, nullptr), expected_size);
        assert_memory_equal(text, expected, expected_size);
    }
    riddle_charset_close(&charset);
}

static void test_malformed_utf8_is_invalid(void **) {
    static const char *const malformed[] = {"\x80",         "\xc0\xaf",         "\xc3",
                                            "\xe0\x80\xaf", "\xed\xa0\x80",     "\xe2\x82x",
                                            "\xff",         "\xf4\x90\x80\x80", "12345678\xc3"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(utf8_is_valid((const uint8_t *)malformed[i], strlen(malformed[i])));
}

/* Tries every four bytes from the boundaries of the UTF-8 ranges, at vector boundaries. */
static void test_utf8_kernel_matches_decoder(void **) {
    static const uint8_t boundary_bytes[] = {0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                             0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
    const size_t byte_count = COUNT_OF(boundary_bytes);
    is_utf8_fn *is_utf8 = DISPATCH_KERNEL(riddle_kernel_select(), riddle_is_utf8);
    uint64_t state = 1;
    for (size_t choice = 0; choice < byte_count * byte_count * byte_count * byte_count; choice++) {
        size_t position =
            saturating_sub(32 * random_between(&state, 0, 4), next_random(&state) % 5);
        size_t size = position + 4 + (next_random(&state) & 1 ? 0 : random_between(&state, 0, 70));
        uint8_t *text = memset(checked_calloc(size, 1), 'a', size);
        for (size_t i = 0, rest = choice; i < 4; i++, rest /= byte_count)
            text[position + i] = boundary_bytes[rest % byte_count];
        assert_int_equal(is_utf8(text, size), utf8_is_valid(text, size));
        free(text);
    }
}

int main(void) {
    skip_unless_kernel_is_supported();
    use_utf8_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_folding_matches_libc),
        cmocka_unit_test(test_folding_across_blocks),
        cmocka_unit_test(test_malformed_utf8_is_invalid),
        cmocka_unit_test(test_utf8_kernel_matches_decoder),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
