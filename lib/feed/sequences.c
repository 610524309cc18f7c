#include "feed/sequences.h"

#include "feed/fields.h"
#include "record/padding.h"

static bool is_bases(span text) {
    uint8_t has_other = 0;
    for (const uint8_t *byte = text.start; byte < text.end; byte++)
        has_other |= !is_one_of(*byte | 0x20, "acgt");
    for (const uint8_t *byte = text.start; has_other && byte < text.end; byte++)
        if (!is_one_of(to_lower(*byte), "acgtunrykmswbdhv"))
            return false;
    return !is_empty(text);
}

bool riddle_starts_as_sequences(span sample) {
    sample = skip_any(sample, " \t\r\n");
    span header = consume_line(&sample), bases = trim_blanks(consume_line(&sample));
    if (starts_with(header, "@"))
        return is_bases(bases) && starts_with(sample, "+");
    /* Several IUPAC codes are common letters, so a short word is no evidence. */
    return starts_with(header, ">") && is_bases(bases) &&
           (span_size(bases) >= 20 || is_empty(skip_any(bases, "ACGTUNacgtun")));
}

parse_outcome riddle_parse_sequence(feed_parser *parser, span bases, span label) {
    return is_bases(bases)
               ? riddle_emit_entry(
                     parser, &(list_key){.type = RIDDLE_DNA, .bytes = span_to_bytes(bases)}, label)
               : OUTCOME_INVALID;
}

static void emit_record(feed_parser *parser, sequence_state *state) {
    span id = array_to_span(&parser->label);
    if (parser->fields.size)
        record_outcome(parser,
                       riddle_emit_entry(parser,
                                         &(list_key){.type = RIDDLE_DNA,
                                                     .bytes = array_to_bytes(&parser->fields)},
                                         id),
                       id);
    else if (state->position != BETWEEN_RECORDS)
        riddle_record_skipped(parser, OUTCOME_UNSUPPORTED, id, "the previous record has no bases");
    parser->fields.size = parser->label.size = 0;
    *state = (sequence_state){};
}

static void append_text(feed_parser *parser, riddle_array *array, span text) {
    if (!array_append(array, text.start, span_size(text)))
        riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
}

void riddle_parse_sequence_line(feed_parser *parser, sequence_state *state, span line) {
    line = trim_padding(line);
    if (state->position == IN_FASTQ_QUALITIES) {
        /* A quality line may start with any character, so only its length tells where it ends. */
        state->quality_count += span_size(line);
        if (state->quality_count >= parser->fields.size)
            emit_record(parser, state);
    } else if (is_empty(line) || is_one_of(*line.start, ";#")) {
        return;
    } else if (is_one_of(*line.start, ">@") && state->position != IN_FASTQ_BASES) {
        emit_record(parser, state);
        state->position = *line.start++ == '>' ? IN_FASTA_BASES : IN_FASTQ_BASES;
        append_text(parser, &parser->label, consume_word(&line));
    } else if (*line.start == '+' && state->position == IN_FASTQ_BASES) {
        state->position = IN_FASTQ_QUALITIES;
    } else if (state->position != BETWEEN_RECORDS && is_bases(line)) {
        append_text(parser, &parser->fields, line);
    } else {
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0, "expected %s, not \"%s\"",
                           state->position == BETWEEN_RECORDS ? "a record's header" : "DNA bases",
                           riddle_make_excerpt(line).text);
    }
}

void riddle_finish_sequences(feed_parser *parser, sequence_state *state) {
    if (state->position >= IN_FASTQ_BASES)
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0, "the last FASTQ record is truncated");
    else
        emit_record(parser, state);
}
