#include "glob/glob_index.h"

#include "riddle/map.h"

/* Beyond this size, a longer literal is no rarer in data. */
enum { MAX_USEFUL_ANCHOR_SIZE = 16 };

static riddle_status compile_globs(glob_index *index, const riddle_entries *globs) {
    riddle_array folded = {};
    bool is_stored = true;
    for (size_t i = 0; i < riddle_entries_count(globs) && is_stored; i++) {
        riddle_bytes glob = riddle_entries_get(globs, i);
        if (index->ignores_case && (is_stored = array_reserve(&folded, glob.size)))
            glob = (riddle_bytes){array_data(&folded),
                                  riddle_fold(&index->case_folder, array_data(&folded), glob.data,
                                              glob.size, nullptr)};
        is_stored = is_stored && riddle_compile_glob(&index->compiled, span_from_bytes(glob));
    }
    array_free(&folded);
    return is_stored ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

/* The value of a literal in the map of all literals. */
typedef struct {
    uint32_t use_count;
    uint32_t anchor; /* 0, or 1 + its index among the anchors */
} literal_record;

static_assert(sizeof(literal_record) == sizeof(uint64_t), "a record is a map's value");

/* Estimates a literal's rarity in bits: two for each byte, less those of the number of globs that
 * share it. A shared literal is common in the data too, and each occurrence costs as many
 * verifications. */
static int estimate_rarity(size_t size, literal_record record) {
    return 2 * (int)min_size(size, MAX_USEFUL_ANCHOR_SIZE) - 2 * (int)floor_log2(record.use_count);
}

static literal_record load_record(const uint64_t *value) {
    literal_record record;
    memcpy(&record, value, sizeof record);
    return record;
}

/* Returns the map's value for the glob's rarest literal, or nullptr if it has none. */
static uint64_t *choose_anchor(const glob_patterns *compiled, size_t glob,
                               const riddle_map *literals) {
    const glob_pattern *pattern = get_pattern(compiled, glob);
    uint64_t *best = nullptr;
    int best_rarity = 0;
    for (size_t i = 0; i < pattern->piece_count; i++) {
        riddle_bytes literal = get_literal(compiled, get_piece(compiled, pattern, i));
        uint64_t *value = literal.size ? riddle_map_find_bytes(literals, literal) : nullptr;
        int rarity = value ? estimate_rarity(literal.size, load_record(value)) : 0;
        if (value && (!best || rarity > best_rarity)) {
            best = value;
            best_rarity = rarity;
        }
    }
    return best;
}

static riddle_status count_literals(const glob_patterns *compiled, riddle_map *literals) {
    for (size_t i = 0; i < ARRAY_COUNT(&compiled->pieces, glob_piece); i++) {
        uint64_t *value = riddle_map_find_or_insert_bytes(
            literals, get_literal(compiled, &ARRAY_ITEMS(&compiled->pieces, glob_piece)[i]),
            nullptr);
        if (!value)
            return RIDDLE_ERROR_MEMORY;
        literal_record record = load_record(value);
        record.use_count += record.use_count < UINT32_MAX;
        memcpy(value, &record, sizeof record);
    }
    return RIDDLE_OK;
}

static riddle_status link_globs(glob_index *index, size_t glob_count, const riddle_map *literals) {
    uint32_t *first_globs = array_extend(&index->first_globs, glob_count * sizeof(uint32_t));
    uint32_t *next_globs = array_extend(&index->next_globs, glob_count * sizeof(uint32_t));
    if (!first_globs || !next_globs || !(index->anchors = riddle_entries_new()))
        return RIDDLE_ERROR_MEMORY;
    for (size_t glob = glob_count; glob-- > 0;) {
        uint64_t *value = choose_anchor(&index->compiled, glob, literals);
        uint32_t *head = &index->first_unanchored_glob;
        if (value) {
            literal_record record = load_record(value);
            if (!record.anchor) {
                riddle_status status = riddle_entries_add(index->anchors, riddle_map_key_of(value));
                if (status != RIDDLE_OK)
                    return status;
                record.anchor = (uint32_t)riddle_entries_count(index->anchors);
                memcpy(value, &record, sizeof record);
            }
            head = &first_globs[record.anchor - 1];
        }
        next_globs[glob] = *head;
        *head = (uint32_t)glob + 1;
    }
    return RIDDLE_OK;
}

riddle_status riddle_glob_index_build(glob_index *index, const riddle_entries *globs,
                                      const riddle_matcher_options *options) {
    *index = (glob_index){.ignores_case = options->ignore_case};
    riddle_map *literals = nullptr;
    riddle_status status = riddle_charset_open(&index->charset, options->utf8);
    if (status == RIDDLE_OK && index->ignores_case)
        riddle_case_folder_init(&index->case_folder, &index->charset, false);
    if (status == RIDDLE_OK)
        status = compile_globs(index, globs);
    if (status == RIDDLE_OK)
        status = riddle_map_new(&literals, RIDDLE_KEYS_BYTES, nullptr);
    if (status == RIDDLE_OK)
        status = count_literals(&index->compiled, literals);
    if (status == RIDDLE_OK)
        status = link_globs(index, riddle_entries_count(globs), literals);
    riddle_map_free(literals);
    return status == RIDDLE_OK && riddle_entries_count(index->anchors)
               ? riddle_matcher_new(&index->matcher, index->anchors, options)
               : status;
}

void riddle_glob_index_destroy(glob_index *index) {
    riddle_matcher_free(index->matcher);
    riddle_entries_free(index->anchors);
    riddle_glob_patterns_destroy(&index->compiled);
    array_free(&index->first_globs);
    array_free(&index->next_globs);
    riddle_charset_close(&index->charset);
}

typedef struct {
    const glob_index *index;
    const riddle_scan_options *options;
    glob_scratch *scratch;
    span text;
    bool lacks_memory;

    /* The current line */
    const uint8_t *line_start, *next_line_start;
    glob_line line; /* its text is folded if the index ignores case */
    fold_shifts shifts;
    bool is_finished; /* with RIDDLE_FIRST_IN_LINE, the line has its match */
} glob_scan;

static uint8_t get_terminator(const glob_scan *scan) {
    return scan->options->line_end == RIDDLE_NUL ? '\0' : '\n';
}

static bool fold_line(glob_scan *scan) {
    size_t size = span_size(scan->line.text);
    uint8_t *folded = array_reserve(&scan->scratch->folded_line, size);
    scan->shifts.items =
        (fold_shift *)array_reserve(&scan->scratch->shift_storage, size / 2 * sizeof(fold_shift));
    if (!folded || !scan->shifts.items)
        return false;
    scan->line.text = (span){folded, folded + riddle_fold(&scan->index->case_folder, folded,
                                                          scan->line_start, size, &scan->shifts)};
    return true;
}

/* Makes the line that contains `position` current. It must come after the current line. */
static void enter_line(glob_scan *scan, const uint8_t *position) {
    const uint8_t *end = find_byte_or_nul((span){position, scan->text.end}, get_terminator(scan));
    const uint8_t *start = scan->next_line_start;
    for (size_t i = 0; i < 2; i++) {
        const uint8_t *previous_end =
            memrchr(start, i ? '\0' : get_terminator(scan), (size_t)(position - start));
        start = previous_end ? previous_end + 1 : start;
    }
    scan->line_start = start;
    scan->line.text = (span){start, end};
    scan->next_line_start = end + (end < scan->text.end);
    if (scan->options->line_end == RIDDLE_LF_OR_CRLF)
        consume_suffix(&scan->line.text, "\r");
    scan->scratch->line_serial++;
    scan->is_finished = scan->index->ignores_case && !fold_line(scan);
    scan->lacks_memory |= scan->is_finished;
}

static void add_match(glob_scan *scan, uint32_t glob, span match) {
    size_t start =
        riddle_get_unfolded_offset(&scan->shifts, (size_t)(match.start - scan->line.text.start));
    size_t end =
        riddle_get_unfolded_offset(&scan->shifts, (size_t)(match.end - scan->line.text.start));
    scan->lacks_memory |= !ARRAY_PUSH(&scan->scratch->matches, riddle_match,
                                      {(size_t)(scan->line_start - scan->text.start) + start,
                                       (uint32_t)min_size(end - start, UINT32_MAX), glob});
    scan->is_finished = scan->options->report == RIDDLE_FIRST_IN_LINE || scan->lacks_memory;
}

/* Tries a linked list of globs on the current line. */
static void verify_globs(glob_scan *scan, uint32_t link) {
    for (; link && !scan->is_finished;
         link = ARRAY_ITEMS(&scan->index->next_globs, uint32_t)[link - 1]) {
        span match = {.end = scan->line.text.start};
        while (!scan->is_finished && riddle_match_glob(&scan->index->compiled, link - 1,
                                                       &scan->line, match.end, &match)) {
            add_match(scan, link - 1, match);
            if (match.end == scan->line.text.end)
                break;
        }
    }
}

/* Enters the lines that start before `limit`; all of them only if some glob has no anchor. */
static void advance_to(glob_scan *scan, const uint8_t *limit) {
    while (scan->index->first_unanchored_glob && scan->next_line_start < limit &&
           !scan->lacks_memory) {
        enter_line(scan, scan->next_line_start);
        verify_globs(scan, scan->index->first_unanchored_glob);
    }
}

static bool handle_anchor(void *context, riddle_match anchor) {
    glob_scan *scan = context;
    const uint8_t *position = scan->text.start + anchor.offset;
    advance_to(scan, position + 1);
    if (position >= scan->next_line_start)
        enter_line(scan, position);
    uint64_t *last_line = &ARRAY_ITEMS(&scan->scratch->anchor_lines, uint64_t)[anchor.entry];
    if (*last_line != scan->scratch->line_serial)
        verify_globs(scan, ARRAY_ITEMS(&scan->index->first_globs, uint32_t)[anchor.entry]);
    *last_line = scan->scratch->line_serial;
    return !scan->lacks_memory;
}

riddle_status riddle_glob_index_scan(const glob_index *index, const riddle_scan_options *options,
                                     riddle_bytes text, glob_scratch *scratch) {
    glob_scan scan = {index, options, scratch, span_from_bytes(text),
                      .line = {.boundary = options->boundary, .charset = &index->charset}};
    scan.next_line_start = scan.text.start;
    scratch->matches.size = 0;
    if (index->matcher) {
        if ((!scratch->matcher_scratch &&
             !(scratch->matcher_scratch = riddle_scratch_new(index->matcher))) ||
            !array_reserve(&scratch->anchor_lines,
                           riddle_entries_count(index->anchors) * sizeof(uint64_t)))
            return RIDDLE_ERROR_MEMORY;
        riddle_matcher_scan(index->matcher, scratch->matcher_scratch, nullptr, text, handle_anchor,
                            &scan);
    }
    advance_to(&scan, scan.text.end);
    return scan.lacks_memory ? RIDDLE_ERROR_MEMORY : RIDDLE_OK;
}

void riddle_glob_scratch_destroy(glob_scratch *scratch) {
    riddle_scratch_free(scratch->matcher_scratch);
    array_free(&scratch->matches);
    array_free(&scratch->anchor_lines);
    array_free(&scratch->folded_line);
    array_free(&scratch->shift_storage);
}
