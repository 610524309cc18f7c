/* Brotli (RFC 7932) through libbrotlidec, which libcurl loads anyway. */
#ifndef RIDDLE_PCAP_BROTLI_CODEC_H
#define RIDDLE_PCAP_BROTLI_CODEC_H

#include "io/codec.h"

extern const codec_methods brotli_codec;

#endif
