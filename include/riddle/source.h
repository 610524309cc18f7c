/* Reads a file, pipe or buffer as the text that it holds: decompressed, unpacked, in UTF-8 and
 * without a byte order mark. Formats are detected from the first bytes, never from a name.
 * Link with libriddle-io.
 *
 *     riddle_source *source, *member;
 *     if (riddle_source_open(&source, "logs.tgz", NULL, &error) != RIDDLE_OK)
 *         ...
 *     while ((member = riddle_source_next_member(source)))
 *         while (riddle_source_read(member, buffer, sizeof buffer, &size, &error) == RIDDLE_OK &&
 *                size > 0)
 *             ...
 *     riddle_source_close(source);
 *
 * One thread at a time may use a source, except where a function says otherwise. */
#ifndef RIDDLE_SOURCE_H
#define RIDDLE_SOURCE_H

#include "riddle/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_source riddle_source;
struct stat;

/* The values of riddle_error.detail for the calls in this header. */
typedef enum riddle_source_error {
    RIDDLE_SOURCE_UNSUPPORTED = 1, /* a recognized format that cannot be read, or encrypted data */
    RIDDLE_SOURCE_CORRUPT,         /* corrupt or truncated */
    RIDDLE_SOURCE_OVER_LIMIT,      /* of nesting depth, expansion or record size */
    RIDDLE_SOURCE_BAD_ENCODING,    /* an unknown `encoding`, or text that is invalid in it */
    RIDDLE_SOURCE_SHRANK,          /* the file was truncated while it was being read */
    RIDDLE_SOURCE_IS_OUTPUT        /* see `output_status` */
} riddle_source_error;

/* Zero the struct, set `struct_size` to its size, then set what you need. Later releases add
 * fields at the end. Whatever the fields point to must outlive the source. */
typedef struct riddle_source_options {
    size_t struct_size;

    /* The text's encoding, by any name that iconv knows, or NULL for bytes that need no
     * conversion. A byte order mark overrides it. */
    const char *encoding;
    /* Fail on text that is invalid in its encoding. The default replaces it with U+FFFD. */
    bool reject_invalid_text;
    /* Detect no compression, archive or byte order mark. `encoding` still applies. */
    bool verbatim;
    /* Decompress and unpack, but keep a byte order mark and convert no encoding. */
    bool skip_transcoding;
    /* Read a regular file as `tail -n 0 -F` does: from its end, across rotation and truncation,
     * until `should_stop` returns true. Only riddle_source_open uses it. */
    bool follow;
    /* Above 1, a compressed file is decoded ahead of the caller, on up to this many threads. */
    size_t threads;

    /* Reading fails once the decoded bytes exceed `expansion_allowance` plus `max_expansion_ratio`
     * times the stored bytes. 0 selects the default: 1 GiB, and 10,000. */
    uint64_t expansion_allowance, max_expansion_ratio;

    /* If set, opening fails when the input is this regular file: reading what is being written
     * would never end. */
    const struct stat *output_status;

    /* Returns whether to read the member `name` of the archive `archive_name`. */
    bool (*member_filter)(void *context, const char *archive_name, const char *name);
    void *member_filter_context;

    /* Receives each increase in the number of stored bytes read, on any thread. */
    void (*on_progress)(void *context, uint64_t byte_count);
    /* Is told when a followed file is missing, truncated or replaced. */
    riddle_warning_fn *on_warning;
    /* Returning true ends the input. It is called before each read of a pipe or device, and about
     * 20 times a second while that or a followed file has no new data. With it, opening
     * a FIFO does not wait for a writer; the first read does. */
    bool (*should_stop)(void *context);
    /* Setting this allows a large file to be mapped, which is faster than reading it, but raises
     * SIGBUS if the file shrinks. The library installs no signal handler, so the caller must. It is
     * called with the address range after mapping, and with an empty range before unmapping. */
    void (*on_mapping)(void *context, const riddle_source *source, riddle_bytes range);
    void *context; /* for the four callbacks above */
} riddle_source_options;

/* The source owns this struct. Later releases add fields at the end. */
typedef struct riddle_source_info {
    const char *path;          /* for a member, such as logs.zip{var/log.tgz}{dns.log.1.gz} */
    uint64_t stored_size;      /* before decoding; RIDDLE_SIZE_UNKNOWN for a pipe */
    int64_t modification_time; /* in seconds since 1970; 0 if unknown */
    bool is_member;            /* of an archive */
    bool is_live;              /* a pipe, device or followed file, so that a read may block */

    /* These are set by riddle_source_next_member or by the first read. */
    bool is_archive;
    bool has_utf8_bom;  /* which was dropped */
    bool is_seekable;   /* the text is stored as it is, so riddle_source_read_at works */
    uint64_t text_size; /* RIDDLE_SIZE_UNKNOWN unless `is_seekable` */
} riddle_source_info;

#define RIDDLE_SIZE_UNKNOWN UINT64_MAX

/* None of these reads any data. `options` may be NULL. On failure `*source` is NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_source_open(riddle_source **source,
                                                            const char *path,
                                                            const riddle_source_options *options,
                                                            riddle_error *error);
/* Reads from the current position of `fd`, and leaves it open. `name` stands in for the path. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_source_open_fd(riddle_source **source, int fd,
                                                               const char *name,
                                                               const riddle_source_options *options,
                                                               riddle_error *error);
/* `data` is not copied, and must outlive the source. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_source_open_memory(riddle_source **source, riddle_bytes data, const char *name,
                          const riddle_source_options *options, riddle_error *error);

/* Accepts NULL. */
RIDDLE_API void riddle_source_close(riddle_source *source);

RIDDLE_API const riddle_source_info *riddle_source_get_info(const riddle_source *source);

/* Returns the next regular file in an archive, descending into nested archives, or NULL after the
 * last. A source that is no archive has one member: itself. Whatever cannot be read, even the
 * archive itself, is returned as a member whose first read fails, so no error needs a second check.
 * `source` owns the member, which is valid until the next call. */
RIDDLE_API riddle_source *riddle_source_next_member(riddle_source *source);

/* Reads up to `capacity` decoded bytes, blocking only for the first, and sets `*size` to their
 * number: 0 at the end. Bytes that precede corrupt data are returned before the error is.
 * An archive has no text of its own, so reading one fails. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_source_read(riddle_source *source, void *buffer,
                                                            size_t capacity, size_t *size,
                                                            riddle_error *error);

/* Reads exactly `size` bytes at `offset` in the text of a source that `is_seekable`, within its
 * `text_size`. Any number of threads may call it at once. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_source_read_at(const riddle_source *source,
                                                               void *buffer, size_t size,
                                                               uint64_t offset,
                                                               riddle_error *error);

#ifdef __cplusplus
}
#endif

#endif
