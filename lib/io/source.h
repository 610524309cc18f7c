/* The inside of a riddle_source, and the calls that only this project uses. */
#ifndef RIDDLE_IO_SOURCE_H
#define RIDDLE_IO_SOURCE_H

#include "io/file_stream.h"
#include "io/format.h"

/* The bytes read for detection are copied once more. Most small files need no second read. */
enum { DETECTION_READ_SIZE = 16 << 10 };

typedef struct {
    const char *name; /* valid until the next header is read */
    uint64_t size;    /* or RIDDLE_SIZE_UNKNOWN */
    int64_t modification_time;
} member_header;

/* The first field of each implementation's struct. */
typedef struct archive_reader {
    /* Goes to the next regular file. Returns false after the last, and after setting the error of
     * the archive. */
    bool (*read_header)(struct archive_reader *reader, member_header *header);
    /* Sets `member->stream`, or else `member->error`, for the file whose header was read last. */
    void (*open_member)(struct archive_reader *reader, riddle_source *member);
    void (*close)(struct archive_reader *reader);
    bool has_independent_members; /* a member stays readable after the next header is read */
} archive_reader;

struct riddle_source {
    riddle_source_info info;
    const char *name; /* of a member within its archive; otherwise the path */
    riddle_source_options options;
    int fd; /* -1 for memory and for a member */
    bool owns_fd;
    struct stat status;     /* of `fd` */
    expansion_limit *limit; /* `own_limit` of the outermost source */
    expansion_limit own_limit;
    size_t depth; /* the number of archives and compression layers around the top of `stream` */

    byte_stream *stream; /* the top of the stack; nullptr if reading cannot start */
    bool is_detected;    /* the decoders have been pushed on the stack */
    bool is_decoded;     /* there is at least one */
    bool has_range;      /* the top of the stack can also be read from `range` */
    byte_range range;
    uint64_t text_offset;  /* the number of decoded bytes read in sequence */
    bool skips_read_ahead; /* its thread would compete with those of other sources */
    bool is_unreadable;    /* detection has failed */

    /* If `info.is_archive`: */
    const data_format *archive_format;
    enum { ARCHIVE_UNOPENED, ARCHIVE_OPEN, ARCHIVE_ENDED } archive_state;
    archive_reader *reader;
    riddle_source *member; /* the current one */
    bool is_borrowed; /* riddle_take_member has returned it, so the next close is not the owner's */
    bool has_returned_itself; /* from riddle_source_next_member */

    riddle_error error; /* not zeroed but for its status, since it is large */
    char path[];
};

/* Returns a source without a stream, or nullptr after setting `archive->error`. */
riddle_source *riddle_create_member(riddle_source *archive, const member_header *header);

/* Reads the first bytes, and sets `is_archive`, `is_seekable` and `text_size` in the info. Reading
 * does this by itself. A failure is reported by the next read. */
void riddle_detect_source_format(riddle_source *source);

/* Undoes `skip_transcoding` for a source that has only been peeked at. */
void riddle_enable_transcoding(riddle_source *source);

/* Returns the stream of the decoded text, or nullptr after setting `source->error`. */
byte_stream *riddle_get_text_stream(riddle_source *source);

/* Returns the next decoded bytes without consuming them: at least `min_size`, unless the text ends
 * or fails first, which the next read reports. They are valid until the next call on `source`. */
riddle_bytes riddle_peek_source(riddle_source *source, size_t min_size);

/* Consumes `size` bytes that riddle_peek_source returned. */
void riddle_skip_peeked_bytes(riddle_source *source, size_t size);

/* Moves the descriptor of a seekable source to `text_offset`, or to the end of the file for
 * RIDDLE_SIZE_UNKNOWN, for the next program that reads it. Does nothing for other sources. */
void riddle_reposition_source(const riddle_source *source, uint64_t text_offset);

/* Reads exactly `size` bytes, unless the text ends first: `*read_size` is then smaller. */
[[nodiscard]] riddle_status riddle_read_source_fully(riddle_source *source, void *buffer,
                                                     size_t size, size_t *read_size,
                                                     riddle_error *error);

/* The one test of whether an output would overwrite or feed an input. */
static inline bool is_same_regular_file(const struct stat *first, const struct stat *second) {
    return S_ISREG(first->st_mode) && first->st_dev == second->st_dev &&
           first->st_ino == second->st_ino;
}

#endif
