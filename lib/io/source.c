#include "io/source.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/bzip2_splitter.h"
#include "io/decoder_stream.h"
#include "io/follow_stream.h"
#include "io/read_ahead.h"

enum {
    MAX_DEPTH = 16,
    DEFAULT_EXPANSION_ALLOWANCE = 1 << 30,
    DEFAULT_MAX_EXPANSION_RATIO = 10'000,
    MIN_READ_AHEAD_SIZE = 128 << 10,
};

/* Returns a source with `text_size` bytes of space for its path, or nullptr. */
static riddle_source *allocate_source(size_t text_size) {
    riddle_source *source = malloc(sizeof *source + text_size);
    if (!source)
        return nullptr;
    memset(source, 0, offsetof(riddle_source, error.path));
    source->info = (riddle_source_info){
        .path = source->path, .stored_size = RIDDLE_SIZE_UNKNOWN, .text_size = RIDDLE_SIZE_UNKNOWN};
    source->name = source->path;
    source->fd = -1;
    return source;
}

riddle_source *riddle_create_member(riddle_source *archive, const member_header *header) {
    size_t name_size = strlen(header->name) + 1;
    size_t path_size = strlen(archive->path) + strlen("{}") + name_size;
    riddle_source *member = allocate_source(path_size + name_size);
    if (!member) {
        riddle_set_status_error(&archive->error, RIDDLE_ERROR_MEMORY);
        return nullptr;
    }
    snprintf(member->path, path_size, "%s{%s}", archive->path, header->name);
    member->name = memcpy(member->path + path_size, header->name, name_size);
    member->info.stored_size = header->size;
    member->info.modification_time = header->modification_time;
    member->info.is_member = true;
    member->info.is_live = archive->info.is_live;
    member->options = archive->options;
    member->options.threads = 1;
    member->limit = archive->limit;
    member->depth = archive->depth;
    return member;
}

static riddle_status create_source(riddle_source **result, const char *path,
                                   const riddle_source_options *options, riddle_error *error) {
    size_t path_size = strlen(path) + 1;
    riddle_source *source = *result = allocate_source(path_size);
    if (!source) {
        riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
        return RIDDLE_ERROR_MEMORY;
    }
    memcpy(source->path, path, path_size);
    if (options)
        memcpy(&source->options, options, min_size(options->struct_size, sizeof *options));
    options = &source->options;
    source->limit = &source->own_limit;
    source->limit->allowance =
        options->expansion_allowance ? options->expansion_allowance : DEFAULT_EXPANSION_ALLOWANCE;
    source->limit->max_ratio =
        options->max_expansion_ratio ? options->max_expansion_ratio : DEFAULT_MAX_EXPANSION_RATIO;
    return RIDDLE_OK;
}

/* Closes `*source` if it has failed to open. */
static riddle_status finish_opening(riddle_source **source, riddle_error *error) {
    const char *encoding = (*source)->options.encoding;
    if (encoding && !riddle_is_known_encoding(encoding))
        riddle_set_source_error(&(*source)->error, RIDDLE_SOURCE_BAD_ENCODING,
                                "unknown encoding \"%s\"; `iconv -l` lists the names", encoding);
    riddle_status status = riddle_copy_source_error(error, &(*source)->error, (*source)->path);
    if (status != RIDDLE_OK) {
        riddle_source_close(*source);
        *source = nullptr;
    }
    return status;
}

static bool push_decoder(riddle_source *source, const codec_methods *codec, const char *name) {
    codec_config config = {
        .name = name,
        .threads = source->depth == 0 && !source->info.is_live ? source->options.threads : 1,
        .reject_invalid_text = source->options.reject_invalid_text};
    if (codec == &riddle_bzip2_codec && config.threads > 1) {
        byte_stream *splitter = riddle_open_bzip2_splitter(source->stream);
        if (!splitter)
            return false;
        source->stream = splitter;
    }
    byte_stream *decoder =
        riddle_open_decoder_stream(source->stream, codec, &config, source->limit);
    if (!decoder)
        return false;
    source->stream = decoder;
    source->is_decoded = true;
    source->has_range = false;
    return true;
}

/* `bom` is the format that a byte order mark states, or nullptr. */
static bool push_transcoder(riddle_source *source, const data_format *bom) {
    const char *encoding = source->options.encoding;
    if (bom)
        return !bom->codec || push_decoder(source, bom->codec, bom->name);
    return !encoding || push_decoder(source, &riddle_iconv_codec, encoding);
}

/* Passes the descriptor, if there is one, to a stream that follows the path. */
static void start_following(riddle_source *source) {
    const data_format *bom;
    source->stream =
        riddle_open_follow_stream(source->path, source->fd, &source->options, &bom, &source->error);
    source->fd = -1;
    source->info.is_live = source->is_detected = true;
    if (source->stream)
        push_transcoder(source, bom);
}

static void set_range(riddle_source *source, byte_range range) {
    source->has_range = true;
    source->range = range;
    source->limit->stored_size = source->info.stored_size = range.size;
}

static void attach_descriptor(riddle_source *source, int fd) {
    source->fd = fd;
    bool follows = source->options.follow && source->owns_fd;
    if (follows && fd < 0 && errno == ENOENT) {
        start_following(source);
        return;
    }
    if (fd < 0 || fstat(fd, &source->status) != 0) {
        riddle_set_status_error(&source->error, RIDDLE_ERROR_SYSTEM);
        return;
    }
    const struct stat *output_status = source->options.output_status;
    if (output_status && is_same_regular_file(&source->status, output_status)) {
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_IS_OUTPUT,
                                "input file is also the output");
        return;
    }
    if (follows && S_ISREG(source->status.st_mode)) {
        start_following(source);
        return;
    }
    uint64_t position = 0;
    source->info.is_live = !S_ISREG(source->status.st_mode);
    if (!source->info.is_live) {
        position = source->owns_fd ? 0 : (uint64_t)lseek(fd, 0, SEEK_CUR);
        uint64_t size = saturating_sub((uint64_t)source->status.st_size, position);
        set_range(source, (byte_range){.fd = fd, .start = position, .size = size});
        source->info.modification_time = source->status.st_mtime;
    }
    source->stream = riddle_open_fd_stream(fd, &source->status, position, &source->options,
                                           source->limit, &source->error);
}

riddle_status riddle_source_open(riddle_source **source, const char *path,
                                 const riddle_source_options *options, riddle_error *error) {
    riddle_status status = create_source(source, path, options, error);
    if (status != RIDDLE_OK)
        return status;
    (*source)->owns_fd = true;
    /* Opening a FIFO would wait for its writer, and `should_stop` could not end that wait. */
    int nonblocking = (*source)->options.should_stop ? O_NONBLOCK : 0;
    attach_descriptor(*source, open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC | nonblocking));
    return finish_opening(source, error);
}

riddle_status riddle_source_open_fd(riddle_source **source, int fd, const char *name,
                                    const riddle_source_options *options, riddle_error *error) {
    riddle_status status = create_source(source, name, options, error);
    if (status != RIDDLE_OK)
        return status;
    attach_descriptor(*source, fd);
    return finish_opening(source, error);
}

riddle_status riddle_source_open_memory(riddle_source **source, riddle_bytes data, const char *name,
                                        const riddle_source_options *options, riddle_error *error) {
    riddle_status status = create_source(source, name, options, error);
    if (status != RIDDLE_OK)
        return status;
    riddle_source *opened = *source;
    set_range(opened, (byte_range){.memory = data.data ? data.data : "", .size = data.size});
    opened->stream = riddle_open_range_stream(opened->range, &opened->options, &opened->error);
    return finish_opening(source, error);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep
void riddle_source_close(riddle_source *source) {
    if (!source)
        return;
    if (source->is_borrowed) {
        source->is_borrowed = false;
        return;
    }
    riddle_source_close(source->member);
    if (source->reader)
        source->reader->close(source->reader);
    riddle_close_stream(source->stream);
    if (source->owns_fd && source->fd >= 0)
        close(source->fd);
    free(source);
}

const riddle_source_info *riddle_source_get_info(const riddle_source *source) {
    return &source->info;
}

/* A live stream is kept waiting only while its bytes could still start a format. */
static const data_format *detect_stream_format(byte_stream *stream) {
    for (;;) {
        bool is_undecided;
        const data_format *format = riddle_detect_format(peek_stream(stream), &is_undecided);
        /* More capacity comes from riddle_lend_chunk_storage. */
        bool fits_chunk = stream->buffer.region.size - stream->buffer.size > CHUNK_SIZE;
        if (!is_undecided ||
            !riddle_fill_stream(stream, fits_chunk ? CHUNK_SIZE : DETECTION_READ_SIZE))
            return format;
    }
}

static bool increase_depth(riddle_source *source) {
    if (++source->depth > MAX_DEPTH)
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_OVER_LIMIT,
                                "archives and compression are nested more than %d deep", MAX_DEPTH);
    return source->depth <= MAX_DEPTH;
}

static void skip_bom(riddle_source *source, const data_format *format) {
    size_t size = format->magic_size;
    source->info.has_utf8_bom = !format->codec;
    source->stream->consumed_size += size;
    source->range = slice_range(source->range, size, saturating_sub(source->range.size, size));
}

/* Returns true after setting `source->error`. */
static bool reject_truncated_archive(riddle_source *source) {
    byte_stream *stream = source->stream;
    if (source->options.verbatim || !stream->has_ended || has_stream_failed(stream))
        return false;
    const char *format_name = riddle_detect_truncated_archive(peek_stream(stream));
    if (format_name)
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_CORRUPT,
                                "the %s archive is truncated within its first header", format_name);
    return format_name != nullptr;
}

/* Returns false after setting `source->error`. */
static bool push_decoders(riddle_source *source) {
    const data_format *format = nullptr;
    while (!source->options.verbatim && (format = detect_stream_format(source->stream)) &&
           format->class == FORMAT_COMPRESSED)
        if (!push_decoder(source, format->codec, format->name) || !increase_depth(source))
            return false;
    if (!format && reject_truncated_archive(source))
        return false;
    if (source->options.skip_transcoding && (!format || format->class == FORMAT_TEXT))
        return true;
    if (format && format->class == FORMAT_TEXT)
        skip_bom(source, format);
    if (!format || format->class == FORMAT_TEXT)
        return push_transcoder(source, format);
    if (format->class == FORMAT_ARCHIVE) {
        source->archive_format = format;
        return source->info.is_archive = increase_depth(source);
    }
    riddle_set_source_error(&source->error, RIDDLE_SOURCE_UNSUPPORTED, "%s data cannot be read; %s",
                            format->name, format->remedy);
    return false;
}

/* Small blocks are better left to the chunk reader, which decodes each on the thread that then
 * searches it. But no single chunk reader reads an archive. */
static bool should_read_ahead(const riddle_source *source) {
    return source->options.threads > 1 && !source->skips_read_ahead && !source->is_unreadable &&
           !source->info.is_live && source->info.stored_size >= MIN_READ_AHEAD_SIZE &&
           (source->info.is_archive || !riddle_has_small_blocks(source->stream));
}

void riddle_detect_source_format(riddle_source *source) {
    if (source->is_detected || !source->stream)
        return;
    source->is_detected = true;
    const byte_stream *undecoded = source->stream;
    source->is_unreadable = !push_decoders(source);
    if (source->stream != undecoded && should_read_ahead(source))
        source->stream = riddle_open_read_ahead_stream(source->stream, source->options.threads);
    /* Reading a member by offset would bypass its checksum. */
    if (source->has_range && !source->is_unreadable && !source->info.is_archive &&
        !source->info.is_member) {
        source->info.is_seekable = true;
        source->info.text_size = source->range.size;
    }
}

void riddle_enable_transcoding(riddle_source *source) {
    assert(source->text_offset == 0);
    if (!source->options.skip_transcoding || source->is_unreadable || source->info.is_archive)
        return;
    source->options.skip_transcoding = source->is_detected = source->info.is_seekable = false;
    source->info.text_size = RIDDLE_SIZE_UNKNOWN;
}

byte_stream *riddle_get_text_stream(riddle_source *source) {
    riddle_detect_source_format(source);
    if (!source->info.is_archive)
        return source->is_unreadable ? nullptr : source->stream;
    if (source->error.status == RIDDLE_OK)
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_UNSUPPORTED,
                                "a %s archive cannot be read here; unpack it first",
                                source->archive_format->name);
    return nullptr;
}

riddle_status riddle_source_read(riddle_source *source, void *buffer, size_t capacity, size_t *size,
                                 riddle_error *error) {
    *size = 0;
    if (capacity == 0)
        return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT, "`capacity` is 0");
    byte_stream *stream = riddle_get_text_stream(source);
    if (stream)
        *size = riddle_read_stream(stream, buffer, capacity);
    source->text_offset += *size;
    return *size ? RIDDLE_OK : riddle_copy_source_error(error, &source->error, source->path);
}

riddle_bytes riddle_peek_source(riddle_source *source, size_t min_size) {
    byte_stream *stream = riddle_get_text_stream(source);
    if (!stream)
        return (riddle_bytes){"", 0};
    for (size_t size; (size = peek_stream(stream).size) < min_size;)
        if (!riddle_fill_stream(stream, max_size(min_size - size, DETECTION_READ_SIZE)))
            break;
    return peek_stream(stream);
}

void riddle_skip_peeked_bytes(riddle_source *source, size_t size) {
    if (size == 0)
        return;
    assert(size <= peek_stream(source->stream).size);
    source->stream->consumed_size += size;
    source->text_offset += size;
}

riddle_status riddle_read_source_fully(riddle_source *source, void *buffer, size_t size,
                                       size_t *read_size, riddle_error *error) {
    riddle_status status = RIDDLE_OK;
    *read_size = 0;
    for (size_t count = 1; count > 0 && *read_size < size; *read_size += count)
        status = riddle_source_read(source, (uint8_t *)buffer + *read_size, size - *read_size,
                                    &count, error);
    return status;
}

riddle_status riddle_source_read_at(const riddle_source *source, void *buffer, size_t size,
                                    uint64_t offset, riddle_error *error) {
    riddle_error cause;
    uint64_t text_size = source->info.text_size;
    if (!source->info.is_seekable || offset > text_size || size > text_size - offset)
        riddle_set_error(&cause, RIDDLE_ERROR_ARGUMENT,
                         "%zu bytes at offset %" PRIu64 " are not within a seekable source", size,
                         offset);
    else if (riddle_read_range(&source->range, buffer, size, offset, &cause))
        return RIDDLE_OK;
    return riddle_copy_source_error(error, &cause, source->path);
}

void riddle_reposition_source(const riddle_source *source, uint64_t text_offset) {
    if (source->fd < 0 || !source->info.is_seekable)
        return;
    /* The offset may include a terminator that the chunk reader added. */
    uint64_t end = max_size(source->range.size, source->text_offset);
    if (text_offset == RIDDLE_SIZE_UNKNOWN)
        lseek(source->fd, 0, SEEK_END);
    else
        lseek(source->fd, (off_t)(source->range.start + min_size(text_offset, end)), SEEK_SET);
}
