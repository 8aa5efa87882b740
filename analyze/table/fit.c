#include "analyze/table/fit.h"

#include <string.h>
#include <wchar.h>

enum {
    MARK_WIDTH = 2
};

/* Steps over one character. Outside a UTF-8 locale, each takes one cell. */
static size_t next_width(const char **text)
{
    const char *start = (*text)++;
    if ((unsigned char)*start < 0x80)
        return 1;
    while ((**text & 0xc0) == 0x80)
        ++*text;
    wchar_t wide;
    size_t size = *text - start;
    bool is_known = mbrtowc(&wide, start, size, &(mbstate_t){}) == size && wcwidth(wide) >= 0;
    return is_known ? wcwidth(wide) : 1;
}

size_t fit_width(const char *text)
{
    size_t width = 0;
    while (text[width] && (unsigned char)text[width] < 0x80)
        width++;
    for (text += width; *text;)
        width += next_width(&text);
    return width;
}

/* The bytes of the longest start that fits. */
static size_t bytes_within(const char *text, size_t width)
{
    const char *end = text;
    for (const char *at = text; *at; end = at) {
        size_t next = next_width(&at);
        if (next > width)
            break;
        width -= next;
    }
    return end - text;
}

static void replace_by_mark(char *from, const char *to)
{
    if (to - from < MARK_WIDTH)
        return;
    memmove(from + MARK_WIDTH, to, strlen(to) + 1);
    memset(from, '.', MARK_WIDTH);
}

void fit_end(char *text, size_t width)
{
    if (fit_width(text) > width && width > MARK_WIDTH)
        replace_by_mark(text + bytes_within(text, width - MARK_WIDTH), text + strlen(text));
}

/* Empties outermost brackets, from the last one on, until `excess` bytes are gone. */
static void empty_brackets(char *text, char open, char close, size_t excess)
{
    char *end = nullptr;
    for (size_t at = strlen(text), depth = 0; at-- && excess;) {
        if (text[at] == close && !depth++)
            end = text + at;
        if (text[at] != open || !depth || --depth)
            continue;
        size_t inside = end - (text + at + 1);
        if (inside > MARK_WIDTH) {
            replace_by_mark(text + at + 1, end);
            excess -= MIN(excess, inside - MARK_WIDTH);
        }
    }
}

void fit_name(char *text, size_t width)
{
    if (fit_width(text) > width)
        empty_brackets(text, '(', ')', fit_width(text) - width);
    if (fit_width(text) > width)
        empty_brackets(text, '<', '>', fit_width(text) - width);
    size_t whole = fit_width(text);
    if (whole <= width || width <= MARK_WIDTH)
        return;
    size_t head = (width - MARK_WIDTH) / 3, tail = width - MARK_WIDTH - head;
    const char *rest = text;
    while (whole > tail)
        whole -= next_width(&rest);
    replace_by_mark(text + bytes_within(text, head), rest);
}

void fit_paragraph(const char *text, size_t indent, size_t width, const char *ending, FILE *out)
{
    while (width > indent) {
        size_t fits = bytes_within(text, width - indent);
        if (!text[fits])
            break;
        const char *space = memrchr(text, ' ', fits + 1);
        if (!space && !(space = strchr(text, ' ')))
            break;
        fprintf(out, "%.*s\n%*s", (int)(space - text), text, (int)indent, "");
        text = space + 1;
    }
    fprintf(out, "%s%s\n", text, ending);
}
