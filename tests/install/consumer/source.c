/* Decompresses a gzip stream, so that a missing dependency of libriddle-io fails to link. */
#include <stdio.h>

#include <riddle/source.h>

static const unsigned char gzip_data[] = {31, 139, 8,  0,   0, 0, 0,  0,   2,  3,   75, 73, 77, 206,
                                          79, 73,  77, 225, 2, 0, 32, 161, 19, 102, 8,  0,  0,  0};

int main(void) {
    riddle_source *source;
    riddle_error error;
    riddle_bytes compressed = {gzip_data, sizeof gzip_data};
    char text[64];
    size_t size = 0;
    riddle_status status = riddle_source_open_memory(&source, compressed, "text.gz", NULL, &error);
    if (status == RIDDLE_OK) {
        riddle_source *member = riddle_source_next_member(source);
        status = riddle_source_read(member, text, sizeof text, &size, &error);
        riddle_source_close(source);
    }
    if (status != RIDDLE_OK) {
        fprintf(stderr, "%s: %s\n", riddle_status_text(status), error.message);
        return 1;
    }
    fwrite(text, 1, size, stdout);
    return 0;
}
