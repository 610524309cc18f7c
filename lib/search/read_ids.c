#include "search/read_ids.h"

#include "text/span.h"

/* A form is 3 times the index of its prefix, plus the mate's number or 0. */
static const char prefixes[] = {'\0', '@', '>'};

enum { ALL_FORMS = (1 << ID_FORM_COUNT) - 1 };

static unsigned find_id_forms(const searcher *search) {
    unsigned forms = 1;
    riddle_set_entry found;
    for (size_t entry_id = 0; entry_id < search->list_info.entry_count; entry_id++) {
        /* A look-up will report the failure. */
        if (riddle_list_set_get_entry(search->lists, entry_id, &found, nullptr) != RIDDLE_OK ||
            found.is_approximate)
            return ALL_FORMS;
        span text = span_from_bytes(found.entry.text);
        unsigned prefix = starts_with(text, "@") ? 1 : starts_with(text, ">") ? 2 : 0;
        unsigned mate = consume_suffix(&text, "/1") ? 1 : consume_suffix(&text, "/2") ? 2 : 0;
        forms |= 1U << (3 * prefix + mate);
        consume_until(&text, " \t");
        forms |= is_empty(text) ? 0 : ID_FORM_WITH_BLANK;
    }
    return forms;
}

unsigned riddle_get_id_forms(searcher *search) {
    pthread_mutex_lock(&search->lock);
    if (!search->id_forms)
        search->id_forms = find_id_forms(search);
    unsigned forms = search->id_forms;
    pthread_mutex_unlock(&search->lock);
    return forms;
}

size_t riddle_write_id_form(uint8_t *output, riddle_bytes id, unsigned form) {
    size_t size = 0;
    if (form / 3)
        output[size++] = (uint8_t)prefixes[form / 3];
    memcpy(output + size, id.data, id.size);
    size += id.size;
    if (form % 3) {
        output[size++] = '/';
        output[size++] = (uint8_t)('0' + form % 3);
    }
    return size;
}
