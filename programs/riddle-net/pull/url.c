#include "pull/url.h"

#include <curl/curl.h>

#include "common/buffer.h"
#include "text/span.h"

/* The URL is not quoted, since the secrets in an invalid one cannot be located. */
static void fail_unless_url_ok(CURLUcode result) {
    if (result != CURLUE_OK)
        fail("invalid URL (%s): expected https://HOST/PATH", curl_url_strerror(result));
}

static char *get_part(CURLU *parts, CURLUPart part, unsigned flags) {
    char *text = nullptr;
    fail_unless_url_ok(curl_url_get(parts, part, &text, flags));
    return text;
}

https_url parse_url(const char *text, const char *old_suffix, const char *new_suffix) {
    static const CURLUPart secret_parts[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
                                             CURLUPART_FRAGMENT};
    CURLU *parts = check_allocation(curl_url());
    fail_unless_url_ok(starts_with(span_from_string(text), "https://")
                           ? curl_url_set(parts, CURLUPART_URL, text, 0)
                           : CURLUE_UNSUPPORTED_SCHEME);
    char *old_path = get_part(parts, CURLUPART_PATH, 0);
    span stem = span_from_string(old_path);
    buffer new_path = {};
    https_url url = {};
    if (consume_suffix(&stem, old_suffix)) {
        buffer_append_format(&new_path, "%.*s%s", (int)span_size(stem), old_path, new_suffix);
        fail_unless_url_ok(curl_url_set(parts, CURLUPART_PATH, (char *)buffer_data(&new_path), 0));
        url.text = get_part(parts, CURLUPART_URL, 0);
        url.path = get_part(parts, CURLUPART_PATH, CURLU_URLDECODE);
        for (size_t i = 0; i < COUNT_OF(secret_parts); i++)
            fail_unless_url_ok(curl_url_set(parts, secret_parts[i], nullptr, 0));
        url.display_text = get_part(parts, CURLUPART_URL, 0);
    }
    buffer_free(&new_path);
    curl_free(old_path);
    curl_url_cleanup(parts);
    return url;
}

void destroy_url(https_url *url) {
    curl_free(url->text);
    curl_free(url->display_text);
    curl_free(url->path);
}
