/* A sealed file's data: chunks under the STREAM construction of Hoang, Reyhanitabar, Rogaway and
 * Vizar. The last chunk, and no other, is short; it may be empty. */
#ifndef RIDDLE_CRYPTO_CHUNKS_H
#define RIDDLE_CRYPTO_CHUNKS_H

#include "riddle/base.h"

enum { SESSION_KEY_SIZE = 32, HEADER_DIGEST_SIZE = 32, TAG_SIZE = 16, CHUNK_SIZE = 64 << 10 };

typedef struct {
    const uint8_t *key, *header_digest;
    bool encrypts;
    int input_fd, output_fd;
    unsigned threads;
} chunk_stream;

riddle_status riddle_transform_chunks(const chunk_stream *stream);

#endif
