/* Finds the tokens that escapes hide, by tokenizing a text in layers. While the original text is
 * tokenized, the few spans that have such escapes are decoded into other layers, which are
 * tokenized after it:
 *
 *     original ─┬─ unescaped                         bad%2Etest
 *               └─ quoted-printable ─── unescaped    bad=2Etest; a token with a soft line break
 *
 * A token belongs to the decoded layer if it contains or touches an escape, and otherwise to the
 * source layer. So no token is reported twice, and bad.test%2Eexample.org is not bad.test. */
#ifndef RIDDLE_LIST_TOKEN_LAYERS_H
#define RIDDLE_LIST_TOKEN_LAYERS_H

#include "base/array.h"
#include "list/token_context.h"

/* An escape affects no token that is further than this from its first byte. */
enum { ESCAPE_REACH = 64 };

typedef struct {
    riddle_array bytes;
    riddle_array anchors;        /* map offsets in `bytes` to the source text */
    const uint8_t *copied_end;   /* in the source text; nullptr while `bytes` is empty */
    const uint8_t *examined_end; /* escapes before it need no further look */
} decoded_layer;

typedef struct {
    span original;
    span text;        /* of the current layer */
    span source_text; /* that an unescaped layer was decoded from; otherwise `text` */
    bool is_unescaped, is_quoted_printable;
    /* A final = is a soft line break only on a line of the length at which encoders wrap. */
    bool joins_only_full_lines;
    bool is_out_of_memory;
    decoded_layer unescaped, quoted_printable;
} token_layers;

static inline token_layers make_token_layers(span text) {
    return (token_layers){.original = text, .text = text, .source_text = text};
}

/* `candidates` are the next runs of RUNS_OF_ESCAPES in the current layer. */
void riddle_add_escapes(token_layers *layers, const span *candidates, size_t candidate_count);

/* Returns false after the last layer. Spans of the previous layer become invalid. */
bool riddle_enter_next_layer(token_layers *layers);

void riddle_destroy_layers(token_layers *layers);

/* These map a token outward, and return an empty span if it belongs to another layer: the first
 * from `text` to `source_text`, and the second from there to `original`. */
span riddle_map_to_source(const token_layers *layers, span token);
span riddle_map_to_original(const token_layers *layers, span token);

/* The same span of `original`, whichever layer the token of `source_text` belongs to. */
span riddle_locate_in_original(const token_layers *layers, span token);

/* Whether the bytes beside `token` show that it touches no escape. It may still contain one. */
ALWAYS_INLINE bool has_plain_neighbors(span text, span token) {
    uint8_t before = get_nearby_byte(text, token.start, -1);
    return !is_one_of(get_nearby_byte(text, token.end, 0), "%\\&=.-:") && !is_digit(before) &&
           !is_letter(before) && !is_one_of(before, "%\\#;=.-:");
}

static inline bool is_original_layer(const token_layers *layers) {
    return layers->text.start == layers->original.start;
}

/* Both steps of the mapping. The common token takes neither call. */
ALWAYS_INLINE span map_token(const token_layers *layers, span token) {
    bool is_plain = is_original_layer(layers) && has_plain_neighbors(layers->text, token) &&
                    find_any(token, "%&") == span_size(token);
    return is_plain ? token : riddle_map_to_original(layers, riddle_map_to_source(layers, token));
}

#endif
