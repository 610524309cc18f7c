/* A riddle_scanner is a scanner of a private list set, which borrows the caller's lists. */
#include <stdlib.h>

#include "list/list_set.h"

struct riddle_scanner {
    riddle_list_set *set;
    riddle_set_scanner *set_scanner;
};

static riddle_status init_scanner(riddle_scanner *scanner, const riddle_list *const *lists,
                                  size_t list_count, const riddle_scanner_options *options) {
    riddle_status status = riddle_list_set_new(&scanner->set);
    if (status != RIDDLE_OK)
        return status;
    scanner->set->borrows_lists = true;
    for (size_t i = 0; i < list_count && status == RIDDLE_OK; i++)
        status = riddle_list_set_add(scanner->set, (riddle_list *)lists[i], nullptr);
    for (size_t i = 0; i < options->exception_count && status == RIDDLE_OK; i++)
        status = riddle_list_set_add_exceptions(scanner->set, (riddle_list *)options->exceptions[i],
                                                nullptr);
    riddle_set_scanner_options set_options = {.boundary = options->boundary,
                                              .line_end = options->line_end,
                                              .skipped_types =
                                                  options->skipped_types & ~(1U << RIDDLE_TEXT)};
    return status == RIDDLE_OK
               ? riddle_set_scanner_new(&scanner->set_scanner, scanner->set, &set_options)
               : status;
}

riddle_status riddle_scanner_new(riddle_scanner **scanner, const riddle_list *const *lists,
                                 size_t list_count, const riddle_scanner_options *options) {
    if (!(*scanner = calloc(1, sizeof **scanner)))
        return RIDDLE_ERROR_MEMORY;
    riddle_status status =
        init_scanner(*scanner, lists, list_count, options ? options : &(riddle_scanner_options){});
    if (status != RIDDLE_OK) {
        riddle_scanner_free(*scanner);
        *scanner = nullptr;
    }
    return status;
}

void riddle_scanner_free(riddle_scanner *scanner) {
    if (!scanner)
        return;
    riddle_set_scanner_free(scanner->set_scanner);
    riddle_list_set_free(scanner->set);
    free(scanner);
}

riddle_status riddle_scanner_scan(riddle_scanner *scanner, riddle_report report, riddle_bytes text,
                                  riddle_match_fn *on_match, void *context) {
    return riddle_set_scanner_scan(
        scanner->set_scanner,
        &(riddle_set_scan){.report = report, .on_match = on_match, .context = context}, text);
}
