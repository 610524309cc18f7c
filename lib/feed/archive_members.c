#include "feed/archive_members.h"

#include "base/error.h"
#include "feed/fields.h"
#include "io/source.h"

/* Of Office Open XML, OpenDocument and Apple's iWork. */
static bool is_document_part(span path) {
    span first = consume_until(&path, "/");
    return riddle_is_any_word(first, is_empty(path) ? "[content_types].xml mimetype"
                                                    : "_rels docprops xl word meta-inf") ||
           consume_suffix(&path, ".iwa");
}

static bool is_accompanying_file(span path) {
    const uint8_t *slash = memrchr(path.start, '/', span_size(path));
    span name = {slash ? slash + 1 : path.start, path.end};
    return starts_with(path, "__MACOSX/") || starts_with(name, ".") ||
           riddle_is_any_word(consume_until(&name, "."), "readme license licence copying");
}

riddle_status riddle_next_list_member(riddle_source *root, riddle_source **member,
                                      riddle_error *error) {
    while ((*member = riddle_source_next_member(root)) && *member != root) {
        span path = span_from_string((*member)->name);
        if (is_document_part(path)) {
            riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                             "the list is a spreadsheet or document; save it as CSV or text");
            riddle_set_error_location(error, riddle_source_get_info(root)->path, 0);
            return RIDDLE_ERROR_FORMAT;
        }
        if (!is_accompanying_file(path))
            break;
    }
    return RIDDLE_OK;
}
