/* The file is polled: inotify misses changes on network file systems, and has a limit per user. */
#include "io/follow_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "io/source.h"

enum { TAIL_SIZE = 64, MAX_PARTIAL_LINE_SIZE = 16 << 10, HEAD_SIZE = 512 };

typedef struct {
    byte_stream base;
    const char *path;
    const riddle_source_options *options;
    const data_format *format;
    int fd;
    uint64_t position;
    size_t restart_count;
    /* The bytes before `position`. If the file no longer has them, it was truncated, even if it has
     * grown past `position` since. */
    uint8_t tail[TAIL_SIZE];
    size_t tail_size;
    uint8_t newline[4]; /* in the file's encoding */
    size_t newline_size;
} follow_stream;

static void warn_about_file(const follow_stream *stream, const char *message) {
    if (!stream->options->on_warning)
        return;
    riddle_error warning;
    riddle_set_error(&warning, RIDDLE_OK, "%s", message);
    riddle_set_error_location(&warning, stream->path, 0);
    stream->options->on_warning(stream->options->context, &warning);
}

static const data_format *detect_file_format(const follow_stream *stream) {
    uint8_t head[HEAD_SIZE];
    ssize_t size = stream->options->verbatim ? 0 : pread(stream->fd, head, sizeof head, 0);
    return size > 0 ? riddle_detect_format((riddle_bytes){head, (size_t)size}, &(bool){}) : nullptr;
}

static bool ends_with_newline(const follow_stream *stream, const uint8_t *bytes, size_t size) {
    return size >= stream->newline_size &&
           memcmp(bytes + size - stream->newline_size, stream->newline, stream->newline_size) == 0;
}

static void remember_tail(follow_stream *stream, const uint8_t *bytes, size_t size) {
    size_t added_size = min_size(size, TAIL_SIZE);
    size_t kept_size = min_size(stream->tail_size, TAIL_SIZE - added_size);
    memmove(stream->tail, stream->tail + stream->tail_size - kept_size, kept_size);
    memcpy(stream->tail + kept_size, bytes + size - added_size, added_size);
    stream->tail_size = kept_size + added_size;
}

/* Starts at the end, but before a line that is still being written. */
static void seek_to_last_line(follow_stream *stream) {
    uint8_t bytes[MAX_PARTIAL_LINE_SIZE];
    off_t end = lseek(stream->fd, 0, SEEK_END);
    stream->position = end > 0 ? (uint64_t)end / stream->newline_size * stream->newline_size : 0;
    size_t size = min_size(stream->position, sizeof bytes), line_start = size;
    uint64_t offset = stream->position - size;
    if (pread(stream->fd, bytes, size, (off_t)offset) != (ssize_t)size)
        return;
    while (line_start > 0 && !ends_with_newline(stream, bytes, line_start))
        line_start -= stream->newline_size;
    if (line_start == 0 && offset > 0)
        line_start = size;
    stream->position = offset + line_start;
    remember_tail(stream, bytes, line_start);
}

static bool was_truncated(const follow_stream *stream) {
    uint8_t tail[TAIL_SIZE];
    ssize_t size =
        pread(stream->fd, tail, stream->tail_size, (off_t)(stream->position - stream->tail_size));
    return size >= 0 &&
           ((size_t)size < stream->tail_size || memcmp(tail, stream->tail, stream->tail_size) != 0);
}

/* Opens the file that now has the path, or returns -1. A writer keeps to a rotated file until it is
 * told to reopen, so the new one counts only once it has data. */
static int open_replacement(const follow_stream *stream) {
    struct stat current, named;
    if (stat(stream->path, &named) != 0 || !S_ISREG(named.st_mode) || named.st_size == 0 ||
        (fstat(stream->fd, &current) == 0 && is_same_regular_file(&current, &named)))
        return -1;
    int fd = open(stream->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT)
        riddle_set_status_error(stream->base.error, RIDDLE_ERROR_SYSTEM);
    return fd;
}

/* Goes to the start of the file. Ends an unfinished line in `output`, and returns the size of that.
 */
static size_t restart(follow_stream *stream, uint8_t *output, const char *reason) {
    warn_about_file(stream, reason);
    stream->restart_count++;
    bool is_in_line =
        stream->tail_size && !ends_with_newline(stream, stream->tail, stream->tail_size);
    stream->position = stream->tail_size = 0;
    memcpy(output, stream->newline, stream->newline_size);
    return is_in_line ? stream->newline_size : 0;
}

/* Skips the byte order mark of a new file. Text in another encoding would silently match nothing.
 */
static bool check_start_of_file(follow_stream *stream) {
    const data_format *format = detect_file_format(stream);
    if (!format)
        return true;
    if (format->class == FORMAT_TEXT &&
        (format == stream->format || (!format->codec && stream->newline_size == 1))) {
        stream->position = max_size(stream->position, format->magic_size);
        return true;
    }
    riddle_set_source_error(stream->base.error, RIDDLE_SOURCE_UNSUPPORTED,
                            format->class == FORMAT_TEXT
                                ? "the followed file has changed to %s; start again"
                                : "%s data cannot be followed",
                            format->name);
    return false;
}

static size_t read_appended_bytes(follow_stream *stream, uint8_t *output, size_t capacity) {
    if (stream->fd < 0 || (stream->position == 0 && !check_start_of_file(stream)))
        return 0;
    ssize_t size = pread(stream->fd, output, capacity, (off_t)stream->position);
    if (size < 0 && errno != EINTR)
        riddle_set_status_error(stream->base.error, RIDDLE_ERROR_SYSTEM);
    if (was_truncated(stream))
        return restart(stream, output, "the file was truncated; reading it from the start");
    if (size <= 0)
        return 0;
    stream->position += (size_t)size;
    remember_tail(stream, output, (size_t)size);
    report_progress(stream->options, (size_t)size);
    return (size_t)size;
}

static void close_follow_stream(byte_stream *base) {
    follow_stream *stream = (follow_stream *)base;
    if (stream->fd >= 0)
        close(stream->fd);
}

static size_t read_follow_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    follow_stream *stream = (follow_stream *)base;
    const riddle_source_options *options = stream->options;
    while (!has_stream_failed(base)) {
        size_t restart_count = stream->restart_count;
        size_t size = read_appended_bytes(stream, output, capacity);
        int replacement = size ? -1 : open_replacement(stream);
        /* The old file may have had its last write since it was read. */
        if (replacement >= 0 && (size = read_appended_bytes(stream, output, capacity))) {
            close(replacement);
        } else if (replacement >= 0) {
            close_follow_stream(base);
            size = restart(stream, output,
                           stream->fd < 0 ? "the file has appeared"
                                          : "the file was replaced; reading the new one");
            stream->fd = replacement;
        }
        if (size > 0)
            return size;
        if (stream->restart_count != restart_count)
            continue;
        if (options->should_stop && options->should_stop(options->context))
            break;
        poll(nullptr, 0, POLL_INTERVAL_MS);
    }
    return 0;
}

byte_stream *riddle_open_follow_stream(const char *path, int fd,
                                       const riddle_source_options *options,
                                       const data_format **format, riddle_error *error) {
    static const stream_methods methods = {read_follow_stream, close_follow_stream};
    follow_stream *stream = riddle_create_stream(sizeof *stream, &methods, error);
    if (!stream) {
        if (fd >= 0)
            close(fd);
        return nullptr;
    }
    *stream =
        (follow_stream){stream->base, path, options, .fd = fd, .newline = "\n", .newline_size = 1};
    stream->base.is_live = true;
    const data_format *detected = detect_file_format(stream);
    *format = stream->format = detected && detected->class == FORMAT_TEXT ? detected : nullptr;
    if (stream->format && stream->format->codec) {
        stream->newline_size = stream->format->magic_size;
        stream->newline[0] = 0;
        stream->newline[stream->format->magic[0] == '\xff' ? 0 : stream->newline_size - 1] = '\n';
    }
    if (fd < 0)
        warn_about_file(stream, "the file does not exist; waiting for it");
    else
        seek_to_last_line(stream);
    check_start_of_file(stream);
    return &stream->base;
}
