/* Any bytes must be read as chunks of whole lines or fail with a message, and the text must be the
 * same whether it is read in sequence or in the blocks that threads would decode. */
#include "fuzz.h"
#include "io/chunk_reader.h"

/* Layers of compression can make gigabytes of a few hundred bytes. */
enum { MAX_DECODED_SIZE = 4 << 20 };

static riddle_source *open_source(riddle_bytes data, size_t threads) {
    riddle_source_options options = {.struct_size = sizeof options,
                                     .threads = threads,
                                     .expansion_allowance = MAX_DECODED_SIZE,
                                     .max_expansion_ratio = 1};
    riddle_source *source;
    CHECK(riddle_source_open_memory(&source, data, "input", &options, nullptr) == RIDDLE_OK);
    return source;
}

/* Appends the text of every member to `text`. Returns whether all of them could be read. */
static bool read_members(riddle_bytes data, bool takes_blocks, riddle_array *text) {
    riddle_source *source = open_source(data, takes_blocks ? 2 : 1);
    riddle_chunk chunk = {};
    if (takes_blocks)
        riddle_lend_chunk_storage(&chunk, source);
    bool is_complete = true;
    for (riddle_source *member; (member = riddle_source_next_member(source));) {
        riddle_chunk_reader reader;
        riddle_init_chunk_reader(&reader, member, riddle_make_line_boundary('\n', '\0'));
        reader.takes_blocks = takes_blocks;
        for (size_t start = text->size; riddle_read_chunk(&reader, &chunk);) {
            CHECK(chunk.text[chunk.size - 1] == '\n' || chunk.text[chunk.size - 1] == '\0');
            CHECK(chunk.offset == text->size - start);
            CHECK(array_append(text, chunk.text, chunk.size));
        }
        riddle_error error;
        if (riddle_get_reader_status(&reader, &error) != RIDDLE_OK) {
            CHECK(error.message[0] && strncmp(error.path, "input", 5) == 0);
            is_complete = false;
        }
        riddle_destroy_chunk_reader(&reader);
    }
    riddle_free_chunk(&chunk);
    riddle_source_close(source);
    return is_complete;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    riddle_array expected = {}, actual = {};
    bool is_complete = read_members((riddle_bytes){data, size}, false, &expected);
    if (read_members((riddle_bytes){data, size}, true, &actual) && is_complete)
        CHECK(actual.size == expected.size &&
              bytes_equal(array_data(&actual), array_data(&expected), actual.size));
    array_free(&expected);
    array_free(&actual);
    return 0;
}
