#include "serve/routes.h"

#include "serve/lookups.h"
#include "serve/status.h"

static const unsigned char page_html[] = {
#embed "page.html" suffix(, 0)
};
static const unsigned char page_css[] = {
#embed "page.css" suffix(, 0)
};
static const unsigned char page_js[] = {
#embed "page.js" suffix(, 0)
};

static bool is_get_or_head(const http_request *request) {
    return request->parser.method == HTTP_GET || request->parser.method == HTTP_HEAD;
}

static void reject_method(http_exchange *exchange, const char *allowed_methods) {
    add_header(&exchange->response, "Allow", allowed_methods);
    set_error(&exchange->response, HTTP_STATUS_METHOD_NOT_ALLOWED,
              "method %s is not allowed for this path; use %s",
              http_method_str(exchange->request.parser.method), allowed_methods);
}

static void send_file(http_exchange *exchange, served_file *file) {
    http_response *response = &exchange->response;
    span condition = get_header(&exchange->request, "If-None-Match");
    if (contains_text(condition, file->etag) || span_equals_nocase(condition, "*"))
        response->status = HTTP_STATUS_NOT_MODIFIED;
    add_header(response, "ETag", file->etag);
    response->content_type = "application/octet-stream";
    response->external_body = file->contents;
    exchange->file = retain_file(file);
}

/* Returns a new reference, or nullptr. */
static served_file *find_requested_file(http_exchange *exchange, span path, const char *suffix) {
    buffer *name = &exchange->decoded;
    name->size = 0;
    append_percent_decoded(name, path);
    buffer_append(name, suffix, strlen(suffix) + 1);
    const char *text = (const char *)buffer_data(name);
    return strlen(text) + 1 == name->size ? acquire_file(&exchange->service->catalog, text)
                                          : nullptr;
}

/* `path` is NAME/check, NAME/scan, or a file name. */
static route_result route_list_request(http_exchange *exchange, span path) {
    const http_request *request = &exchange->request;
    bool is_scan = consume_suffix(&path, "/scan");
    bool is_lookup = is_scan || consume_suffix(&path, "/check");
    served_file *file = find_requested_file(exchange, path, is_lookup ? ".riddle" : "");
    route_result result = ROUTE_HAS_RESPONSE;
    if (!file || (is_lookup && !file->list))
        set_error(&exchange->response, HTTP_STATUS_NOT_FOUND,
                  "no such list; GET /lists shows the available lists");
    else if (is_get_or_head(request) && !is_lookup)
        send_file(exchange, file);
    else if (is_get_or_head(request) && !is_scan)
        check_query_key(exchange, file);
    else if (request->parser.method != HTTP_POST || !is_lookup)
        reject_method(exchange, is_scan ? "POST" : is_lookup ? "GET, HEAD, POST" : "GET, HEAD");
    else if (request->state == REQUEST_BEFORE_BODY)
        result = ROUTE_NEEDS_BODY;
    else
        (is_scan ? scan_body : check_body_keys)(exchange, file);
    release_file(file);
    return result;
}

/* Compares digests in constant time, so that timing reveals neither the token nor its length. */
static bool verify_token(const http_exchange *exchange) {
    span token = get_header(&exchange->request, "Authorization");
    uint8_t digest[SHA256_DIGEST_LENGTH];
    bool is_bearer = consume_prefix(&token, "Bearer ");
    token = trim_blanks(token);
    return is_bearer && SHA256(token.start, span_size(token), digest) &&
           CRYPTO_memcmp(digest, exchange->service->token_digest, sizeof digest) == 0;
}

/* These resources reveal nothing about the lists, so they need no token. */
static bool send_static_resource(http_exchange *exchange) {
    static const struct {
        const char *path, *content_type;
        const void *text;
    } resources[] = {{"/", "text/html; charset=utf-8", page_html},
                     {"/page.css", "text/css", page_css},
                     {"/page.js", "text/javascript", page_js},
                     {"/healthz", "text/plain", "ok\n"}};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        if (span_equals_nocase(exchange->request.path, resources[i].path)) {
            add_header(&exchange->response, "Content-Security-Policy",
                       "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
                       "frame-ancestors 'none'");
            exchange->response.content_type = resources[i].content_type;
            buffer_append_text(&exchange->response.text, resources[i].text);
            return true;
        }
    }
    return false;
}

static route_result route_authorized_request(http_exchange *exchange) {
    http_response *response = &exchange->response;
    span path = exchange->request.path;
    bool is_index = span_equals_nocase(path, "/lists") || span_equals_nocase(path, "/lists/");
    if (!is_index && consume_prefix(&path, "/lists/"))
        return route_list_request(exchange, path);
    if (!is_index && !span_equals_nocase(path, "/metrics")) {
        set_error(response, HTTP_STATUS_NOT_FOUND, "no such path; the API is under /lists");
    } else if (!is_get_or_head(&exchange->request)) {
        reject_method(exchange, "GET, HEAD");
    } else if (is_index) {
        append_lists_json(exchange->service, &response->text);
    } else {
        response->content_type = "text/plain; version=0.0.4; charset=utf-8";
        append_metrics(exchange->service, &response->text);
    }
    return ROUTE_HAS_RESPONSE;
}

route_result route_request(http_exchange *exchange) {
    const http_request *request = &exchange->request;
    if (request->state == REQUEST_INVALID) {
        set_error(&exchange->response, request->error_status, "%s", request->error_message);
        return ROUTE_HAS_RESPONSE;
    }
    if (is_get_or_head(request) && send_static_resource(exchange))
        return ROUTE_HAS_RESPONSE;
    exchange->has_valid_token = exchange->service->requires_token && verify_token(exchange);
    if (exchange->has_valid_token || !exchange->service->requires_token)
        return route_authorized_request(exchange);
    add_header(&exchange->response, "WWW-Authenticate", "Bearer");
    set_error(&exchange->response, HTTP_STATUS_UNAUTHORIZED,
              "missing or wrong token; send the header Authorization: Bearer TOKEN");
    return ROUTE_HAS_RESPONSE;
}
