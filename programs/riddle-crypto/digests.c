#include "digests.h"

#include <stdlib.h>

#include "common/input.h"
#include "common/message.h"
#include "io/members.h"
#include "trust/keys.h"

enum { BLOCK_SIZE = 128 << 10 };

const char *get_algorithm_name(riddle_entry_type type) {
    static const char *const names[DIGEST_TYPE_COUNT] = {"MD5", "SHA1", "SHA256", "SHA512"};
    return names[type - RIDDLE_MD5];
}

static void fail_unless_computed(bool succeeded, riddle_entry_type type) {
    if (!succeeded)
        fail("cannot compute %s: %s", get_algorithm_name(type),
             get_status_text(detect_out_of_memory(RIDDLE_ERROR_CRYPTO)));
}

static void begin_digests(digester *state, digest_mask types) {
    state->types = types;
    state->size = 0;
    for (riddle_entry_type type = RIDDLE_MD5; type <= RIDDLE_SHA512; type++) {
        if (!(types & 1U << type))
            continue;
        /* Fetching takes a lock, so it is done once; the context then remembers its algorithm. */
        EVP_MD_CTX **context = &state->contexts[type - RIDDLE_MD5];
        EVP_MD *algorithm = nullptr;
        if (!*context) {
            *context = check_allocation(EVP_MD_CTX_new());
            algorithm = EVP_MD_fetch(nullptr, get_algorithm_name(type), nullptr);
        }
        fail_unless_computed(EVP_DigestInit_ex2(*context, algorithm, nullptr), type);
        EVP_MD_free(algorithm);
    }
}

static void update_digests(digester *state, riddle_bytes block) {
    state->size += block.size;
    for (riddle_entry_type type = RIDDLE_MD5; type <= RIDDLE_SHA512; type++)
        if (state->types & 1U << type)
            fail_unless_computed(
                EVP_DigestUpdate(state->contexts[type - RIDDLE_MD5], block.data, block.size), type);
}

static void end_digests(digester *state, file_digests *digests) {
    digests->size = state->size;
    for (riddle_entry_type type = RIDDLE_MD5; type <= RIDDLE_SHA512; type++)
        if (state->types & 1U << type)
            fail_unless_computed(EVP_DigestFinal_ex(state->contexts[type - RIDDLE_MD5],
                                                    digests->values[type - RIDDLE_MD5], nullptr),
                                 type);
}

riddle_status digest_file(digester *state, const char *path, digest_mask types,
                          file_digests *digests, riddle_error *error) {
    riddle_source *source;
    riddle_source_options options = {.verbatim = true, .on_progress = count_read_bytes};
    riddle_status status = open_operand(&source, path, options, error);
    if (status != RIDDLE_OK)
        return status;
    uint8_t *block = buffer_reserve(&state->block, BLOCK_SIZE);
    begin_digests(state, types);
    for (size_t size;
         (status = riddle_source_read(source, block, BLOCK_SIZE, &size, error)) == RIDDLE_OK &&
         size;)
        update_digests(state, (riddle_bytes){block, size});
    end_digests(state, digests);
    digests->modification_time = riddle_source_get_info(source)->modification_time;
    riddle_source_close(source);
    return status;
}

static void destroy_digester(digester *state) {
    for (size_t i = 0; i < DIGEST_TYPE_COUNT; i++)
        EVP_MD_CTX_free(state->contexts[i]);
    buffer_free(&state->block);
}

typedef struct {
    digest_mask types;
    member_digests_fn *on_member;
    void *context;
} archive_state;

/* A nested archive is hashed while its members are, so each member has its own digester. */
typedef struct {
    const archive_state *archive;
    digester digester;
} member_state;

static void *begin_member(void *context, const riddle_source_info *) {
    member_state *member = check_allocation(calloc(1, sizeof *member));
    member->archive = context;
    begin_digests(&member->digester, member->archive->types);
    return member;
}

static void update_member(void *member, riddle_bytes block) {
    update_digests(&((member_state *)member)->digester, block);
}

static void end_member(void *state, const riddle_source_info *info, const riddle_error *error) {
    member_state *member = state;
    file_digests digests = {.modification_time = info->modification_time};
    end_digests(&member->digester, &digests);
    member->archive->on_member(member->archive->context, info->path, error ? nullptr : &digests,
                               error);
    destroy_digester(&member->digester);
    free(member);
}

static void report_archive_error(void *context, const riddle_error *error) {
    const archive_state *archive = context;
    archive->on_member(archive->context, error->path, nullptr, error);
}

void digest_members(const char *path, digest_mask types, member_digests_fn *on_member,
                    void *context) {
    archive_state archive = {types, on_member, context};
    riddle_source *source;
    riddle_error error;
    if (open_operand(&source, path, (riddle_source_options){.skip_transcoding = true}, &error) !=
        RIDDLE_OK) {
        report_archive_error(&archive, &error);
        return;
    }
    riddle_visit_stored_members(source, &(member_visitor){.begin = begin_member,
                                                          .update = update_member,
                                                          .end = end_member,
                                                          .on_archive_error = report_archive_error,
                                                          .context = &archive});
    riddle_source_close(source);
}

digester *new_digesters(size_t count) {
    /* Filling these tables takes longer than hashing a small file. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ADD_ALL_CIPHERS | OPENSSL_INIT_NO_ADD_ALL_DIGESTS |
                            OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS,
                        nullptr);
    return check_allocation(calloc(count, sizeof(digester)));
}

void free_digesters(digester *digesters, size_t count) {
    for (size_t i = 0; i < count; i++)
        destroy_digester(&digesters[i]);
    free(digesters);
}
