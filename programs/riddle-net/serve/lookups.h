/* The handlers of /lists/NAME/check and /lists/NAME/scan. `file` is the compiled list NAME. */
#ifndef RIDDLE_SERVE_LOOKUPS_H
#define RIDDLE_SERVE_LOOKUPS_H

#include "serve/exchange.h"

void check_query_key(http_exchange *exchange, const served_file *file);
void check_body_keys(http_exchange *exchange, const served_file *file);
void scan_body(http_exchange *exchange, const served_file *file);

#endif
