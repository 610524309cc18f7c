/* TLS records (RFC 8446), and the server name in a ClientHello (RFC 6066). The functions named
 * may_be_ take text that is not empty, and return true if it is too short to decide. */
#ifndef RIDDLE_PCAP_TLS_H
#define RIDDLE_PCAP_TLS_H

#include "pcap/search.h"

enum { TLS_HEADER_SIZE = 5, TLS_HANDSHAKE = 22, HANDSHAKE_HEADER_SIZE = 4 };

bool may_be_tls_record(span text);
bool may_be_client_hello(span text);

/* Returns the offset of the first possible ClientHello record below `limit`, or `limit`. */
size_t find_client_hello(span text, size_t limit);

typedef struct {
    enum { HELLO_COMPLETE, HELLO_INCOMPLETE, HELLO_INTERRUPTED, HELLO_OVERSIZED } status;
    size_t size; /* of its records; if incomplete, a lower bound that exceeds the text's size */
} hello_extent;

/* Measures the records of the ClientHello at the start of `text`. */
hello_extent measure_client_hello(span text);

/* Searches the server names in those records, of which the last may be truncated. */
void search_hello_records(search_context *search, const packet *source, span records);

/* Returns the size of the handshake message at the start of `text`, or SIZE_MAX if unknown. */
size_t get_handshake_size(span text);

/* Searches the server names of a decrypted and possibly truncated ClientHello, which starts at the
 * handshake type. Returns whether it has any. */
bool search_decrypted_hello(search_context *search, const packet *source, span hello);

#endif
