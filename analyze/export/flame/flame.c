#include "analyze/export/flame/flame.h"

#include "common/text/text.h"

enum {
    ROW_PIXELS = 17,
    TOP_PIXELS = 72,
    BOTTOM_PIXELS = 12,
    /* Under a third of a pixel on a wide screen. It bounds the boxes of each row. */
    NARROWEST_PART = 5000,
};

static const char flame_script[] = {
#embed "flame.js" suffix(, 0)
};

bool flame_is_visible(const struct flame *flame, double size)
{
    return size > 0 && size * NARROWEST_PART >= flame->boxes.items[0].size;
}

static const char *kept(struct flame *flame, const char *text)
{
    return string_pool_text(&flame->texts, string_pool_add(&flame->texts, text));
}

void flame_add(struct flame *flame, struct flame_box box)
{
    ARRAY_EXTEND(&flame->next_start, box.depth + 2);
    box.start = flame->next_start.items[box.depth + 1] = flame->next_start.items[box.depth];
    flame->next_start.items[box.depth] += box.size;
    box.name = kept(flame, box.name);
    box.detail = kept(flame, box.detail);
    ARRAY_PUSH(&flame->boxes, box);
}

void flame_deinit(struct flame *flame)
{
    free(flame->boxes.items);
    free(flame->next_start.items);
    string_pool_deinit(&flame->texts);
}

static void write_text(const char *before, const char *text, FILE *out)
{
    AUTO_FREE char *printable = text_printable(text ? text : "");
    fputs(before, out);
    for (const char *at = printable; *at; at++) {
        /* XML has no U+FFFE and U+FFFF. */
        if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) {
            fputc('?', out);
            at += 2;
        } else if (strchr("<>&", *at)) {
            fprintf(out, "&#%d;", *at);
        } else {
            fputc_unlocked(*at, out);
        }
    }
}

static void write_head(const struct flame *flame, FILE *out)
{
    size_t rows = flame->next_start.count ? flame->next_start.count - 1 : 0;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n",
            TOP_PIXELS + rows * ROW_PIXELS + BOTTOM_PIXELS);
    write_text("<title>", flame->title, out);
    fputs("</title>\n<style>#boxes svg,#search{cursor:pointer} #boxes rect{stroke:#fff;"
          "stroke-width:.5} #boxes svg:hover rect{stroke:#000;stroke-width:2} "
          "#boxes .match rect{fill:#e9a3f5} .above{opacity:.55}</style>\n"
          "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
          out);
    write_text("<text x=\"1%\" y=\"22\" font-size=\"16\" font-weight=\"bold\">", flame->title, out);
    write_text("</text>\n<text x=\"1%\" y=\"42\" fill=\"#555\">", flame->subtitle, out);
    fputs("</text>\n<text id=\"status\" x=\"1%\" y=\"62\"/>\n"
          "<text id=\"search\" x=\"99%\" y=\"22\" text-anchor=\"end\" fill=\"#0645ad\"/>\n",
          out);
}

/* A box is an svg element, since that clips its text at any width of the window. */
void flame_write(const struct flame *flame, FILE *out)
{
    write_head(flame, out);
    fprintf(out, "<svg id=\"boxes\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n", TOP_PIXELS);
    ARRAY_EACH (box, &flame->boxes) {
        double whole = flame->boxes.items[0].size;
        double x = whole ? 100 * box->start / whole : 0,
               width = whole ? 100 * box->size / whole : 100;
        fprintf(out, "<svg x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\">", x,
                box->depth * ROW_PIXELS, width, ROW_PIXELS - 1);
        write_text("<title>", box->name, out);
        write_text("\n", box->detail, out);
        fprintf(out, "</title><rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>",
                box->colour);
        write_text("<text x=\"3\" y=\"12\">", width >= 1 ? box->name : "", out);
        fputs("</text></svg>\n", out);
    }
    fprintf(out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
}
