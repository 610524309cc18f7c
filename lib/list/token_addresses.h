/* Finds the addresses in runs of RUNS_OF_IPV4, RUNS_OF_IPV6 and RUNS_OF_MAPPED. */
#ifndef RIDDLE_LIST_TOKEN_ADDRESSES_H
#define RIDDLE_LIST_TOKEN_ADDRESSES_H

#include "text/address.h"

typedef void ipv4_token_fn(void *context, span token, uint32_t address);

/* `address` is IPv4 if `token` is a mapped address in hex, such as ::ffff:102:304. */
typedef void ipv6_token_fn(void *context, span token, const address_range *address);

void riddle_split_ipv4_run(span text, span run, ipv4_token_fn *on_address, void *context);
void riddle_split_ipv6_run(span text, span run, ipv6_token_fn *on_address, void *context);

#endif
