/* A histogram for each family, with theory drawn over it. No text here comes from the keys. */
#include "analyze/analyze.h"

static constexpr int COLUMNS = 2;
static constexpr int MARGIN = 24;
static constexpr int TOP = 76;
static constexpr int PANEL_WIDTH = 440;
static constexpr int PANEL_HEIGHT = 210;
static constexpr int PLOT_LEFT = 70;
static constexpr int PLOT_WIDTH = 350;
static constexpr int PLOT_TOP = 50;
static constexpr int PLOT_HEIGHT = 110;
static constexpr int BASELINE = PLOT_TOP + PLOT_HEIGHT;
static constexpr int WIDTH = 2 * MARGIN + COLUMNS * PANEL_WIDTH;
static constexpr int HEIGHT = TOP + (FAMILY_COUNT + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT;

static void draw_bins(const analysis *report, const family_result *result, const char *color,
                      buffer *svg) {
    double step = (double)PLOT_WIDTH / (double)report->bin_count;
    double scale = PLOT_HEIGHT / get_max_bin_height(report, result);
    for (size_t bin = 0; bin < report->bin_count; bin++) {
        double middle = PLOT_LEFT + step * ((double)bin + 0.5),
               height = result->chains[bin] * scale;
        buffer_append_format(svg, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>",
                             middle - 0.4 * step, BASELINE - height, 0.8 * step, height, color);
        buffer_append_format(svg, "<circle cx='%.1f' cy='%.1f' r='3.5' stroke='#fff'/>", middle,
                             BASELINE - report->theory.chains[bin] * scale);
        /* Draw only every nth label, so that long ones do not overlap. */
        size_t label_interval =
            (size_t)(6.5 * (double)strlen(format_bin_label(report, report->bin_count - 2).text) /
                     step) +
            1;
        if ((report->bin_count - 1 - bin) % label_interval == 0)
            buffer_append_format(
                svg, "<text x='%.1f' y='%d' text-anchor='middle' font-size='11'>%s</text>\n",
                middle, BASELINE + 18, format_bin_label(report, bin).text);
    }
}

static void draw_panel(const analysis *report, size_t index, buffer *svg) {
    const family_result *result = &report->results[index];
    const char *color = result->is_bad ? "#cf222e" : "#218bff";
    buffer_append_format(svg, "<g transform='translate(%zu %zu)'>\n",
                         MARGIN + index % COLUMNS * PANEL_WIDTH,
                         TOP + index / COLUMNS * PANEL_HEIGHT);
    buffer_append_format(svg,
                         "<text y='16' font-weight='bold'>%s: <tspan fill='%s'>%s</tspan></text>\n",
                         result->name, color, result->verdict);
    buffer_append_format(
        svg,
        "<text y='33' font-size='11' fill='#57606a'>%s colliding pairs, longest chain %s</text>\n",
        format_count((uint64_t)result->spread.colliding_pairs).text,
        format_count((uint64_t)result->spread.longest_chain).text);
    buffer_append_format(svg, "<path d='M%d %dh%dM%d %dh%d' stroke='#d0d7de'/>\n", PLOT_LEFT,
                         PLOT_TOP, PLOT_WIDTH, PLOT_LEFT, BASELINE, PLOT_WIDTH);
    buffer_append_format(svg,
                         "<g text-anchor='end' font-size='11'><text x='%d' y='%d'>%s</text><text "
                         "x='%d' y='%d'>0</text></g>\n",
                         PLOT_LEFT - 6, PLOT_TOP + 4,
                         format_count((uint64_t)(get_max_bin_height(report, result) + 0.5)).text,
                         PLOT_LEFT - 6, BASELINE + 4);
    draw_bins(report, result, color, svg);
    buffer_append_text(svg, "</g>\n");
}

void draw_analysis(const analysis *report, buffer *svg) {
    buffer_append_format(svg,
                         "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' "
                         "font-family='sans-serif' font-size='14' fill='#24292f'>\n"
                         "<rect width='100%%' height='100%%' fill='#fff'/>\n",
                         WIDTH, HEIGHT, WIDTH);
    buffer_append_format(
        svg, "<text x='%d' y='32' font-size='18' font-weight='bold'>%s keys in %s buckets</text>\n",
        MARGIN, format_count(report->keys->count).text, format_count(report->buckets).text);
    buffer_append_format(
        svg,
        "<text x='%d' y='54' font-size='13' fill='#57606a'>Bars: buckets by the length of their "
        "chain. "
        "Dots: a random function, with %s colliding pairs and a longest chain of %.1f.</text>\n",
        MARGIN, format_count((uint64_t)(report->theory.spread.colliding_pairs + 0.5)).text,
        report->theory.spread.longest_chain);
    for (size_t index = 0; index < FAMILY_COUNT; index++)
        draw_panel(report, index, svg);
    buffer_append_text(svg, "</svg>\n");
}
