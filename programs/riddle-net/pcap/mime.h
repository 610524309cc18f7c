/* MIME entities (RFC 2045 and 2046) in mail protocols and in HTTP bodies: decodes and searches the
 * parts in base64 or quoted-printable, and digests every part.
 *
 * The caller still searches the bytes as they are, except those in quoted-printable, whose matches
 * would be reported twice. */
#ifndef RIDDLE_PCAP_MIME_H
#define RIDDLE_PCAP_MIME_H

#include "pcap/stream_context.h"

typedef struct mime_reader mime_reader;

/* Returns a hash of the boundary in the value of a multipart Content-Type field, or else 0. */
uint32_t parse_boundary_hash(span content_type);

typedef struct {
    uint32_t boundary_hash; /* if not 0, the text is a multipart body and has no header */
    bool starts_in_base64;  /* the text is a part that IMAP sends without its header */
    bool has_dot_stuffing;  /* as in SMTP and POP3 */
} mime_format;

mime_reader *new_mime_reader(stream_context *context, mime_format format);

/* Whether the reader scans its next byte for every entry type, so that the caller must not. */
bool is_in_quoted_printable(const mime_reader *reader);

/* Whether the reader is outside any header, multipart body or encoded part. */
bool is_between_entities(const mime_reader *reader);

/* Consumes some of `text`, which is not empty, or changes the reader's state. Both functions above
 * keep their results until the last byte that it consumes. */
void read_mime(stream_context *context, mime_reader *reader, const packet *source, span *text);

/* Searches what waited for more bytes, and frees the reader. */
void finish_mime(stream_context *context, mime_reader *reader, const flow_endpoints *endpoints);

/* Whether `text` starts with a field that describes a MIME entity, or could once it is longer. */
bool may_be_mime_field(span text, bool *is_decided);

#endif
