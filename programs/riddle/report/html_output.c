/* The report as one self-contained page: page.js renders the JSON that is embedded in it. */
#include "report/results.h"

static const unsigned char markup[] = {
#embed "page.html"
};
static const unsigned char style[] = {
#embed "page.css"
};
static const unsigned char script[] = {
#embed "page.js"
};

/* Without a '<', no string can end the script element or open a comment in it. */
static void append_script_data(buffer *page, span json) {
    while (!is_empty(json)) {
        span plain = consume_until(&json, "<");
        buffer_append(page, plain.start, span_size(plain));
        if (consume_prefix(&json, "<"))
            buffer_append_text(page, "\\u003c");
    }
}

void append_html_report(buffer *page, const report_results *results) {
    buffer json = {};
    append_json_report(&json, results, true);
    buffer_append(page, markup, sizeof markup);
    buffer_append_text(page, "<style>\n");
    buffer_append(page, style, sizeof style);
    buffer_append_text(page, "</style>\n<script type=\"application/json\" id=\"data\">");
    append_script_data(page, span_from_bytes(array_to_bytes(&json)));
    buffer_append_text(page, "</script>\n<script>\n");
    buffer_append(page, script, sizeof script);
    buffer_append_text(page, "</script>\n</html>\n");
    buffer_free(&json);
}
