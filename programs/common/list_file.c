#include "common/list_file.h"

#include "common/input.h"
#include "common/message.h"
#include "io/chunk_reader.h"

static void add_member_lines(riddle_entries *entries, riddle_source *member, list_reading options) {
    const char *path = riddle_source_get_info(member)->path;
    riddle_chunk_reader reader;
    riddle_init_chunk_reader(&reader, member,
                             riddle_make_line_boundary('\n', options.verbatim ? '\n' : '\r'));
    riddle_chunk chunk = {};
    while (riddle_read_chunk(&reader, &chunk)) {
        if (options.nul_problem && memchr(chunk.text, '\0', chunk.size))
            fail("%s: the list holds a NUL byte: %s", path, options.nul_problem);
        riddle_status status =
            riddle_entries_add_lines(entries, (riddle_bytes){chunk.text, chunk.size},
                                     options.verbatim ? RIDDLE_LINES_VERBATIM : RIDDLE_LINES_TIDY);
        if (status != RIDDLE_OK)
            fail("%s: %s", path, riddle_status_text(status));
    }
    riddle_error error;
    if (riddle_get_reader_status(&reader, &error) != RIDDLE_OK)
        fail_with_error(&error);
    riddle_free_chunk(&chunk);
    riddle_destroy_chunk_reader(&reader);
}

void read_list_file(riddle_entries *entries, const char *path, list_reading options) {
    riddle_source *source;
    riddle_error error;
    if (open_operand(&source, path, (riddle_source_options){.verbatim = options.verbatim},
                     &error) != RIDDLE_OK)
        fail_with_error(&error);
    for (riddle_source *member; (member = riddle_source_next_member(source));)
        add_member_lines(entries, member, options);
    riddle_source_close(source);
}
