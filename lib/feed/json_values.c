#include "feed/json_values.h"

span riddle_get_json_text(feed_parser *parser, json_value value, riddle_array *scratch) {
    if (!is_json_text(value))
        return span_from_string("");
    if (!value.has_escapes)
        return value.text;
    uint8_t *buffer = reserve_scratch(parser, scratch, span_size(value.text));
    if (!buffer)
        return span_from_string("");
    span text = riddle_decode_json_scalar(value, buffer);
    for (uint8_t *byte = buffer; byte < text.end; byte++)
        *byte = is_one_of(*byte, "\r\n") ? ' ' : *byte;
    return text;
}

void riddle_check_json(feed_parser *parser, const json_tokenizer *json) {
    if (!json->failure)
        return;
    span rest = json->remaining, line = consume_line(&rest);
    parser->line_number = riddle_get_line_number(parser, line.start);
    riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0, "malformed JSON: %s%s%s", json->failure,
                       is_empty(line) ? "" : ", at ", riddle_make_excerpt(line).text);
}
