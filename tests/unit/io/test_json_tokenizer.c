/* The JSON tokenizer accepts what RFC 8259 does, and decodes strings. */
#include "record/json_tokenizer.h"
#include "support.h"

static bool is_valid_json(span text) {
    json_tokenizer json = {.remaining = text};
    return riddle_read_json_value(&json).type != JSON_NONE && !riddle_has_json_value(&json);
}

static void test_valid_texts(void **) {
    static const char *const texts[] = {
        "0",  "-0.5e+10", "1E2",          "\"\"",
        "[]", " { } ",    "[[],{},null]", "{\"a\":{\"b\":[true,false]}}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!is_valid_json(span_from_string(texts[i])))
            fail_msg("rejected %s", texts[i]);
}

static void test_malformed_texts(void **) {
    static const char *const texts[] = {
        "",           "01",   "1.",    "-",       "1e",      "+1",        "True",
        "[1,]",       "[,1]", "[1 2]", "{\"a\"}", "{a:1}",   "{\"a\":}",  "[}",
        "{\"a\":1,}", "'a'",  "[[]1]", "\"\t\"",  "\"\\x\"", "\"\\u12\"", "\"\\U0041\""};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (is_valid_json(span_from_string(texts[i])))
            fail_msg("accepted %s", texts[i]);
}

static void test_every_truncation_is_malformed(void **) {
    span text = span_from_string(
        "{\"a key of over sixteen bytes\": [1.5, \"\\u00e9\\\\\", {}], \"b\": null}");
    assert_true(is_valid_json(text));
    while (text.end-- > text.start + 1)
        assert_false(is_valid_json(text));
}

static void test_nesting_limit(void **) {
    uint8_t text[2 * (JSON_MAX_DEPTH + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    assert_true(is_valid_json((span){text + 1, text + sizeof text - 1}));
    assert_false(is_valid_json((span){text, text + sizeof text}));
}

static void test_escapes(void **) {
    json_tokenizer json = {
        .remaining =
            span_from_string("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u00E9\\ud83d\\ude00\\ud83d\\u0041\"")};
    uint8_t buffer[64];
    span text = riddle_decode_json_scalar(riddle_read_json_value(&json), buffer);
    assert_bytes_equal(span_to_bytes(text), bytes_from_string("\"\\/\b\f\n\r\té😀\uFFFDA"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_valid_texts),
        cmocka_unit_test(test_malformed_texts),
        cmocka_unit_test(test_every_truncation_is_malformed),
        cmocka_unit_test(test_nesting_limit),
        cmocka_unit_test(test_escapes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
