/* Finds the e-mail address around an at sign of RUNS_OF_AT_SIGNS. */
#ifndef RIDDLE_LIST_TOKEN_EMAILS_H
#define RIDDLE_LIST_TOKEN_EMAILS_H

#include "text/span.h"

/* `token` is for riddle_normalize_email. An alternative has a less likely local part, such as
 * user=eve in user=eve@mail.test. */
typedef void email_token_fn(void *context, span token, bool is_alternative);

void riddle_find_emails_around(span text, span at_sign, email_token_fn *on_email, void *context);

#endif
