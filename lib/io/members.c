/* Iterates over the members of archives, which are sources themselves. */
#include "io/members.h"

#include "io/archive_reader.h"

/* Counted against the expansion limit, which so bounds the number of empty members too. */
enum { MEMBER_OVERHEAD = 4096 };

static void open_archive(riddle_source *archive) {
    if (archive->archive_state != ARCHIVE_UNOPENED)
        return;
    if (archive->has_range && archive->archive_format->archive == ARCHIVE_TYPE_ZIP)
        archive->reader = riddle_open_zip_reader(archive);
    if (!archive->reader && (!archive->has_range || archive->error.status == RIDDLE_OK))
        archive->reader = riddle_open_libarchive_reader(archive);
    archive->archive_state = archive->reader ? ARCHIVE_OPEN : ARCHIVE_ENDED;
}

/* Returns nullptr after the last member, and on failure, which is then in `archive->error`. */
static riddle_source *open_direct_member(riddle_source *archive) {
    const riddle_source_options *options = &archive->options;
    open_archive(archive);
    member_header header;
    while (archive->archive_state == ARCHIVE_OPEN &&
           count_expansion(archive->limit, MEMBER_OVERHEAD, &archive->error) &&
           archive->reader->read_header(archive->reader, &header)) {
        if (options->member_filter &&
            !options->member_filter(options->member_filter_context, archive->name, header.name))
            continue;
        riddle_source *member = riddle_create_member(archive, &header);
        if (!member)
            break;
        archive->reader->open_member(archive->reader, member);
        return member;
    }
    archive->archive_state = ARCHIVE_ENDED;
    return nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
riddle_source *riddle_source_next_member(riddle_source *source) {
    riddle_detect_source_format(source);
    while (source->info.is_archive) {
        riddle_source *member =
            source->member ? riddle_source_next_member(source->member) : nullptr;
        if (member)
            return member;
        riddle_source_close(source->member);
        if (!(source->member = open_direct_member(source)))
            break;
    }
    if (source->has_returned_itself ||
        (source->info.is_archive && source->error.status == RIDDLE_OK))
        return nullptr;
    source->has_returned_itself = true;
    return source;
}

bool riddle_has_independent_members(riddle_source *source) {
    riddle_detect_source_format(source);
    if (!source->info.is_archive)
        return false;
    open_archive(source);
    return source->reader && source->reader->has_independent_members;
}

riddle_source *riddle_take_member(riddle_source *archive) {
    if (archive->archive_state == ARCHIVE_ENDED)
        return nullptr;
    riddle_source *member = open_direct_member(archive);
    if (member || archive->error.status == RIDDLE_OK)
        return member;
    archive->is_borrowed = true;
    return archive;
}

/* Passes the bytes of a member to a visitor while they are read for its nested members. */
typedef struct {
    byte_stream base;
    const member_visitor *visitor;
    void *state;
    riddle_error error; /* of the stored bytes, apart from any failure to decode them */
} tee_stream;

static size_t read_tee_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    tee_stream *tee = (tee_stream *)base;
    size_t size = riddle_read_stream(base->inner, output, capacity);
    if (size > 0)
        tee->visitor->update(tee->state, (riddle_bytes){output, size});
    else if (tee->error.status != RIDDLE_OK)
        *base->error = tee->error;
    return size;
}

/* It is not inlined, so that its block is not on the stack during the recursion. */
[[gnu::noinline]] static void drain_stream(byte_stream *stream) {
    uint8_t block[64 << 10];
    while (riddle_read_stream(stream, block, sizeof block) > 0) {
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void visit_member(riddle_source *member, const member_visitor *visitor) {
    static const stream_methods methods = {.read = read_tee_stream};
    void *state = visitor->begin(visitor->context, &member->info);
    riddle_error *error = &member->error;
    tee_stream *tee = member->stream ? riddle_create_stream(sizeof *tee, &methods, error) : nullptr;
    if (tee) {
        tee->base.inner = member->stream;
        tee->visitor = visitor;
        tee->state = state;
        redirect_stream_errors(member->stream, &tee->error);
        member->stream = &tee->base;
        member->has_range = false;
        riddle_visit_stored_members(member, visitor);
        drain_stream(&tee->base);
        if (tee->error.status != RIDDLE_OK || error->status != RIDDLE_ERROR_MEMORY)
            error = &tee->error;
    }
    riddle_set_error_location(error, member->path, 0);
    visitor->end(state, &member->info, error->status == RIDDLE_OK ? nullptr : error);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void riddle_visit_stored_members(riddle_source *source, const member_visitor *visitor) {
    riddle_detect_source_format(source);
    for (riddle_source *member; source->info.is_archive && (member = open_direct_member(source));) {
        visit_member(member, visitor);
        riddle_source_close(member);
    }
    if (source->error.status != RIDDLE_OK &&
        (source->info.is_archive || source->error.detail == RIDDLE_SOURCE_OVER_LIMIT)) {
        riddle_set_error_location(&source->error, source->path, 0);
        visitor->on_archive_error(visitor->context, &source->error);
    }
}
