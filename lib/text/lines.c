#include "text/lines.h"

bool riddle_find_line_ends(line_splitter *splitter) {
    splitter->position_index = splitter->position_count = 0;
    while (splitter->position_count == 0 && splitter->scanned_size < splitter->size) {
        size_t size = min_size(BULK_BLOCK_SIZE, splitter->size - splitter->scanned_size);
        splitter->block_start = splitter->scanned_size;
        splitter->scanned_size += size;
        DISPATCH_KERNEL(splitter->kernel, riddle_scan_line_block)(splitter, size);
    }
    if (splitter->position_count == 0 && splitter->line_start < splitter->size) {
        splitter->block_start = splitter->size;
        splitter->positions[splitter->position_count++] = 0;
    }
    return splitter->position_count > 0;
}

bool riddle_split_lines(riddle_bytes text, line_ends ends, riddle_kernel kernel,
                        riddle_array *lines) {
    line_splitter splitter;
    init_line_splitter(&splitter, text, ends, kernel);
    lines->size = 0;
    while (riddle_find_line_ends(&splitter)) {
        size_t count = splitter.position_count;
        riddle_bytes *added = array_extend(lines, count * sizeof *added);
        if (!added)
            return false;
        for (size_t i = 0; i < count; i++)
            get_next_line(&splitter, &added[i]);
    }
    return true;
}
