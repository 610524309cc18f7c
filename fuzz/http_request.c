/* A request that serve accepts must be parsed alike however its bytes are fragmented. */
#include "fuzz.h"
#include "serve/body_format.h"

static void parse_in_fragments(http_request *request, span input, size_t fragment_size) {
    reset_request(request);
    while (!is_empty(input) && request->state < REQUEST_COMPLETE) {
        span fragment = {input.start, input.start + min_size(fragment_size, span_size(input))};
        parse_request(request, &fragment);
        input.start = fragment.start;
    }
}

static void check_equal(span first, span second) {
    CHECK(span_size(first) == span_size(second) &&
          memcmp(first.start, second.start, span_size(first)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    http_request whole = {}, fragmented = {};
    span input = span_from_bytes((riddle_bytes){data, size});
    init_http_parser();
    parse_in_fragments(&whole, input, SIZE_MAX);
    parse_in_fragments(&fragmented, input, 1 + size % 7);
    if (whole.state == REQUEST_COMPLETE && fragmented.state == REQUEST_COMPLETE) {
        check_equal(whole.path, fragmented.path);
        check_equal(get_header(&whole, "Authorization"), get_header(&fragmented, "Authorization"));
        check_equal(get_body_text(&whole), get_body_text(&fragmented));
        CHECK(validate_keys_body(&whole) == validate_keys_body(&fragmented));
        CHECK(validate_text_body(&whole) == validate_text_body(&fragmented));
        buffer key = {};
        get_query_parameter(&whole, "key", &key);
        CHECK(key.size <= span_size(whole.query));
        buffer_free(&key);
    }
    destroy_request(&whole);
    destroy_request(&fragmented);
    return 0;
}
