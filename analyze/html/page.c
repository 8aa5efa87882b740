#include "analyze/html/page.h"

#include "format/layout.h"

#include <libdeflate.h>
#include <resolv.h>

/* The page up to its data, with the styles and the script; html.mk puts it together. */
static const char page_shell[] = {
#embed "generated/page.html" suffix(, 0)
};

void page_init(struct page *page)
{
    *page =
        (struct page){memory_checked(json_pack("{s[]s[]s[]s[]s[]s[]}", "modules", "functions",
                                               "threads", "measures", "listings", "documents"))};
}

void page_deinit(struct page *page)
{
    json_decref(page->description);
    free(page->numbers.items);
}

void page_set(struct page *page, const char *key, json_t *value)
{
    json_object_set_new(page->description, key, memory_checked(value));
}

void page_append(struct page *page, const char *key, json_t *value)
{
    json_array_append_new(json_object_get(page->description, key), memory_checked(value));
}

json_t *page_add_column(struct page *page, const u64_array *values)
{
    size_t start = page->numbers.count;
    ARRAY_EACH (value, values)
        column_put_varint(&page->numbers, *value);
    return json_pack("{sIsI}", "start", (json_int_t)start, "count", (json_int_t)values->count);
}

static void write_base64(const uint8_t *bytes, size_t size, FILE *out)
{
    size_t room = (size + 2) / 3 * 4 + 1;
    AUTO_FREE char *text = NEW_N(char, room);
    b64_ntop(bytes, size, text, room);
    fputs(text, out);
}

static void write_block(const char *id, const void *bytes, size_t size, FILE *out)
{
    enum {
        LEVEL = 6
    };
    struct libdeflate_compressor *compressor = memory_checked(libdeflate_alloc_compressor(LEVEL));
    size_t room = libdeflate_zlib_compress_bound(compressor, size);
    AUTO_FREE uint8_t *packed = memory_resize(nullptr, room, 1);
    size_t packed_size =
        libdeflate_zlib_compress(compressor, size ? bytes : "", size, packed, room);
    libdeflate_free_compressor(compressor);
    fprintf(out, "<script type=\"application/octet-stream\" id=\"%s\">", id);
    write_base64(packed, packed_size, out);
    fputs("</script>\n", out);
}

void page_write(const struct page *page, FILE *out)
{
    AUTO_FREE char *text =
        memory_checked(json_dumps(page->description, JSON_COMPACT | JSON_REAL_PRECISION(12)));
    fputs(page_shell, out);
    write_block("description", text, strlen(text), out);
    write_block("numbers", page->numbers.items, page->numbers.count, out);
}
