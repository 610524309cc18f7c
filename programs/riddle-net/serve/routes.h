#ifndef RIDDLE_SERVE_ROUTES_H
#define RIDDLE_SERVE_ROUTES_H

#include "serve/exchange.h"

typedef enum { ROUTE_HAS_RESPONSE, ROUTE_NEEDS_BODY } route_result;

/* Fills exchange->response. In the state REQUEST_BEFORE_BODY it returns ROUTE_NEEDS_BODY instead if
 * the request is an authorized look-up; the caller then reads the body and calls it again. No other
 * body is ever read. */
route_result route_request(http_exchange *exchange);

#endif
