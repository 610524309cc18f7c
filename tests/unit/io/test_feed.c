/* The calls of riddle/feed.h, and each syntax under each kernel. */
#include "riddle/feed.h"

#include "support.h"

static riddle_status load_text(riddle_list **list, const char *text, riddle_feed_options options,
                               riddle_error *error) {
    options.struct_size = sizeof options;
    *list = nullptr;
    riddle_feed *feed;
    riddle_status status =
        riddle_feed_open_memory(&feed, bytes_from_string(text), "feeds/a.txt", &options, error);
    if (status != RIDDLE_OK)
        return status;
    assert_ok(riddle_list_new(list, &(riddle_list_options){.kind = riddle_feed_get_kind(feed)}));
    status = riddle_feed_read(feed, *list, error);
    riddle_feed_close(feed);
    return status;
}

static bool is_listed(const riddle_list *list, const char *key) {
    uint32_t entry_id;
    assert_ok(riddle_list_find(list, bytes_from_string(key), &entry_id));
    return riddle_is_listed(entry_id);
}

static void test_each_syntax(void **) {
    static const struct {
        riddle_kind kind;
        const char *column, *text;
    } cases[] = {
        {RIDDLE_KIND_TEXT, nullptr, "ant\r\n bad.test\xc2\xa0\r\n"},
        {RIDDLE_KIND_DOMAIN, nullptr, "127.0.0.1 localhost\r0.0.0.0 a.test bad.test # x\r"},
        {RIDDLE_KIND_DOMAIN, nullptr, "||bad.test^\n@@||ok.bad.test^\nok.test#%#x"},
        {RIDDLE_KIND_DOMAIN, nullptr, "address=/bad.test/\nserver=/ok.bad.test/#"},
        {RIDDLE_KIND_DOMAIN, nullptr, "local-zone: \"bad.test\" refuse"},
        {RIDDLE_KIND_DOMAIN, nullptr,
         "$ORIGIN z.\nbad.test CNAME .\nok.bad.test.z. CNAME rpz-passthru."},
        {RIDDLE_KIND_MIXED, nullptr, "- 192.0.2.1, bad[.]test"},
        {RIDDLE_KIND_TEXT, "b", "a;b\n\"x\n;ok.bad.test\";bad.test"},
        {RIDDLE_KIND_TEXT, "a.b", "{\"a\":{\"b\":\"bad\\u002etest\"},\"b\":\"ok.bad.test\"}"},
        {RIDDLE_KIND_TEXT, nullptr,
         "{\"objects\":[{\"type\":\"indicator\",\"pattern\":\"[domain-name:value='bad.test']\"},"
         "{\"type\":\"indicator\",\"revoked\":true,\"pattern\":\"[domain-name:value='ok.test']\"}]"
         "}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        riddle_list *list;
        riddle_feed_options options = {
            .kind = cases[i].kind, .columns = &cases[i].column, .column_count = !!cases[i].column};
        assert_ok(load_text(&list, cases[i].text, options, nullptr));
        assert_ok(riddle_list_prepare(list, &(riddle_list_use){.many_keys = true}));
        bool has_exception = strstr(cases[i].text, "ok.bad.test");
        if (!is_listed(list, "bad.test") ||
            is_listed(list, has_exception ? "ok.bad.test" : "ok.test"))
            fail_msg("misread %s", cases[i].text);
        riddle_list_free(list);
    }
}

static void test_error_has_location_and_detail(void **) {
    riddle_list *list;
    riddle_error error;
    assert_int_equal(load_text(&list, "a\nM\xfcller", (riddle_feed_options){}, &error),
                     RIDDLE_ERROR_FORMAT);
    assert_string_equal(error.path, "feeds/a.txt");
    assert_int_equal(error.line_number, 2);
    assert_int_equal(error.detail, RIDDLE_FEED_NEEDS_ENCODING);
    riddle_list_free(list);
}

static void test_typed_feed_as_text_names_its_kind(void **) {
    riddle_list *list;
    riddle_error error;
    assert_int_equal(load_text(&list, "10.0.0.0/8", (riddle_feed_options){}, &error),
                     RIDDLE_ERROR_FORMAT);
    assert_int_equal(error.detail, RIDDLE_FEED_NEEDS_KIND + (int)RIDDLE_KIND_IP);
    assert_null(strstr(error.message, "--"));
}

static void copy_warning(void *context, const riddle_error *warning) {
    *(riddle_error *)context = *warning;
}

static void test_warning_callback(void **) {
    riddle_list *list;
    riddle_error warning = {};
    riddle_feed_options options = {
        .kind = RIDDLE_KIND_IP, .on_warning = copy_warning, .warning_context = &warning};
    assert_ok(load_text(&list, "::1\n::2\nnone", options, nullptr));
    assert_int_equal(warning.detail, RIDDLE_FEED_SKIPPED);
    assert_non_null(strstr(warning.message, "line 3: none"));
    riddle_list_free(list);
}

static void test_load_by_path(void **) {
    riddle_list *list;
    riddle_error error;
    assert_ok(riddle_feed_load(&list, SAMPLES "/version1.riddle", nullptr, nullptr, &error));
    assert_int_equal(riddle_list_describe(list).format_version, 1);
    riddle_list_free(list);
    assert_int_equal(riddle_feed_load(&list, SAMPLES "/missing", nullptr, nullptr, &error),
                     RIDDLE_ERROR_SYSTEM);
    assert_null(list);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_syntax),
        cmocka_unit_test(test_error_has_location_and_detail),
        cmocka_unit_test(test_typed_feed_as_text_names_its_kind),
        cmocka_unit_test(test_warning_callback),
        cmocka_unit_test(test_load_by_path),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
