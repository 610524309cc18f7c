#include "serve/lookups.h"

#include "common/json.h"
#include "lists/key_encoding.h"
#include "serve/body_format.h"
#include "text/lines.h"

enum { KEY_BATCH_SIZE = 1024 };

/* The state of one request's response. */
typedef struct {
    http_exchange *exchange;
    const served_file *file;
    buffer *output;
    bool has_expired;
} lookup_state;

static lookup_state begin_lookup(http_exchange *exchange, const served_file *file) {
    lookup_state lookup = {exchange, file, &exchange->response.text, has_list_expired(file)};
    if (lookup.has_expired) {
        add_header(&exchange->response, "Riddle-Expired", "true");
        increment_counter(&exchange->counters->expired_lookups, 1);
    }
    return lookup;
}

static void end_object(const lookup_state *lookup) {
    if (lookup->has_expired)
        json_write_bool(lookup->output, "expired", true);
    json_end_object(lookup->output);
}

static void append_result(const lookup_state *lookup, riddle_bytes key, uint32_t result) {
    json_write_bool(lookup->output, "listed", riddle_is_listed(result));
    if (riddle_is_listed(result))
        append_match_json(lookup->output, &lookup->file->set, result, key);
}

static bool is_output_full(const lookup_state *lookup) {
    return lookup->output->size > MAX_RESPONSE_SIZE;
}

static void end_json_lines(const lookup_state *lookup) {
    lookup->exchange->response.content_type = "application/x-ndjson";
    /* An empty body would look like a clean result from a current list. */
    if (lookup->has_expired && lookup->output->size == 0) {
        json_begin_object(lookup->output);
        end_object(lookup);
    }
    if (is_output_full(lookup))
        set_error(&lookup->exchange->response, HTTP_STATUS_PAYLOAD_TOO_LARGE,
                  "the response would exceed 64 MiB; split the body into several requests");
}

/* Returns why "not listed" would be misleading for this result, or nullptr. */
static const char *get_key_error(riddle_bytes key, uint32_t result, bool is_known_utf8) {
    if (riddle_is_listed(result))
        return nullptr;
    if (!is_known_utf8 && !is_utf8_text(span_from_bytes(key)))
        return "the key is not UTF-8, or contains a NUL byte";
    return result == RIDDLE_NOT_OF_KIND ? "the key is not of a type that this list can contain"
                                        : nullptr;
}

void check_query_key(http_exchange *exchange, const served_file *file) {
    if (get_query_parameter(&exchange->request, "key", &exchange->decoded) != 1) {
        set_error(&exchange->response, HTTP_STATUS_BAD_REQUEST,
                  "expected one query parameter key=KEY; to look up several keys, POST them");
        return;
    }
    lookup_state lookup = begin_lookup(exchange, file);
    span key = span_from_bytes(array_to_bytes(&exchange->decoded));
    uint32_t result;
    find_in_set(&file->set, (riddle_bytes[]){span_to_bytes(key)}, 1, &result);
    const char *error = get_key_error(span_to_bytes(key), result, false);
    if (!riddle_is_listed(result) &&
        (is_empty(trim_blanks(key)) || find_any(key, "\r\n") < span_size(key)))
        error = "the key is blank, or contains a line break";
    increment_counter(&exchange->counters->keys, 1);
    if (error) {
        increment_counter(&exchange->counters->invalid_keys, 1);
        set_error(&exchange->response, HTTP_STATUS_BAD_REQUEST, "%s", error);
        return;
    }
    increment_counter(&exchange->counters->matches, riddle_is_listed(result));
    json_begin_object(lookup.output);
    append_result(&lookup, span_to_bytes(key), result);
    end_object(&lookup);
}

static void append_key_result(const lookup_state *lookup, riddle_bytes key, uint32_t result,
                              const char *error) {
    if (!error && !lookup->has_expired) {
        append_key_json(lookup->output, &lookup->file->set, key, result);
        return;
    }
    json_begin_object(lookup->output);
    json_write_bytes(lookup->output, "key", key);
    if (error)
        json_write_string(lookup->output, "error", error);
    else
        append_result(lookup, key, result);
    end_object(lookup);
}

/* Returns false if no key was left. Blank lines are not keys. */
static bool check_key_batch(const lookup_state *lookup, line_splitter *lines, bool only_listed) {
    riddle_bytes keys[KEY_BATCH_SIZE];
    uint32_t results[KEY_BATCH_SIZE];
    size_t key_count = 0;
    while (key_count < KEY_BATCH_SIZE && get_next_line(lines, &keys[key_count]))
        key_count += !is_empty(trim_blanks(span_from_bytes(keys[key_count])));
    if (key_count == 0)
        return false;
    bool is_utf8 = is_utf8_text((span){keys[0].data, span_from_bytes(keys[key_count - 1]).end});
    find_in_set(&lookup->file->set, keys, key_count, results);
    size_t match_count = 0, error_count = 0;
    for (size_t i = 0; i < key_count && !is_output_full(lookup); i++) {
        const char *error = get_key_error(keys[i], results[i], is_utf8);
        match_count += riddle_is_listed(results[i]);
        error_count += error != nullptr;
        if (!only_listed || error || riddle_is_listed(results[i]))
            append_key_result(lookup, keys[i], results[i], error);
    }
    increment_counter(&lookup->exchange->counters->keys, key_count);
    increment_counter(&lookup->exchange->counters->matches, match_count);
    increment_counter(&lookup->exchange->counters->invalid_keys, error_count);
    return true;
}

void check_body_keys(http_exchange *exchange, const served_file *file) {
    const char *error = validate_keys_body(&exchange->request);
    if (error) {
        set_error(&exchange->response, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, "%s", error);
        return;
    }
    if (get_query_parameter(&exchange->request, "key", &exchange->decoded)) {
        set_error(&exchange->response, HTTP_STATUS_BAD_REQUEST,
                  "POST takes its keys from the body; use GET for key=KEY");
        return;
    }
    get_query_parameter(&exchange->request, "only", &exchange->decoded);
    bool only_listed =
        span_equals_nocase(span_from_bytes(array_to_bytes(&exchange->decoded)), "listed");
    lookup_state lookup = begin_lookup(exchange, file);
    line_splitter lines;
    init_line_splitter(&lines, span_to_bytes(get_body_text(&exchange->request)), LINE_ENDS_ANY,
                       riddle_kernel_select());
    while (!is_output_full(&lookup) && check_key_batch(&lookup, &lines, only_listed))
        continue;
    end_json_lines(&lookup);
}

typedef struct {
    lookup_state lookup;
    span body;
    size_t counted_size; /* line_number accounts for the newlines in this prefix of `body` */
    uint64_t line_number, match_count;
} scan_state;

static bool append_match(void *context, riddle_match match) {
    scan_state *scan = context;
    buffer *output = scan->lookup.output;
    for (; scan->counted_size < match.offset; scan->counted_size++)
        scan->line_number += scan->body.start[scan->counted_size] == '\n';
    riddle_bytes text = {scan->body.start + match.offset, match.size};
    json_begin_object(output);
    json_write_number(output, "line_number", scan->line_number);
    json_write_number(output, "offset", match.offset);
    json_write_bytes(output, "text", text);
    append_match_json(output, &scan->lookup.file->set, match.entry, text);
    end_object(&scan->lookup);
    scan->match_count++;
    return !is_output_full(&scan->lookup);
}

void scan_body(http_exchange *exchange, const served_file *file) {
    const char *error = validate_text_body(&exchange->request);
    if (error) {
        set_error(&exchange->response, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, "%s", error);
        return;
    }
    scan_state scan = {.lookup = begin_lookup(exchange, file),
                       .body = get_body_text(&exchange->request),
                       .line_number = 1};
    riddle_set_scanner *scanner;
    riddle_set_scan options = {
        .report = RIDDLE_EVERY_MATCH, .on_match = append_match, .context = &scan};
    riddle_status status = riddle_set_scanner_new(&scanner, file->set.lists, nullptr);
    if (status == RIDDLE_OK) {
        status = riddle_set_scanner_scan(scanner, &options, span_to_bytes(scan.body));
        riddle_set_scanner_free(scanner);
    }
    increment_counter(&exchange->counters->matches, scan.match_count);
    if (status == RIDDLE_OK && scan.match_count == 0)
        error = validate_unmatched_text_body(&exchange->request);
    if (error)
        set_error(&exchange->response, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, "%s", error);
    else if (status == RIDDLE_OK)
        end_json_lines(&scan.lookup);
    else if (status == RIDDLE_ERROR_FILTER)
        set_error(&exchange->response, HTTP_STATUS_BAD_REQUEST,
                  "a Bloom filter of text matches only whole keys; use check instead of scan");
    else
        set_error(&exchange->response, HTTP_STATUS_SERVICE_UNAVAILABLE, "%s",
                  riddle_status_text(status));
}
