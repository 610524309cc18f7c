/* The messages that precede the application's own in a proxied connection: HAProxy's PROXY header,
 * versions 1 and 2; SOCKS4 and 4a; and SOCKS5 (RFC 1928 and 1929). */
#ifndef RIDDLE_PCAP_PROXY_H
#define RIDDLE_PCAP_PROXY_H

#include "pcap/search.h"

/* Returns the size of the message at the start of `text`, which is not empty: 0 if it is none of
 * these, and more than the size of `text` if it is incomplete or could still become one.
 * `follows_greeting` says whether the first SOCKS5 message of this direction has passed. */
size_t measure_proxy_message(span text, bool follows_greeting);

/* Searches the addresses and names of a complete message, and updates `*follows_greeting`. */
void search_proxy_message(search_context *search, const packet *source, span message,
                          bool *follows_greeting);

#endif
