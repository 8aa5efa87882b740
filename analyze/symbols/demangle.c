#include "analyze/symbols/demangle.h"

#include "common/containers/array.h"
#include "common/text/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
    /* The C++ demangler keeps its state on the stack, a few hundred bytes for each byte read. */
    MAX_MANGLED_BYTES = 16384,
    /* Back references let a short name expand without bound: the rest becomes "...". */
    MAX_DEMANGLED_BYTES = 65536,
};

struct demangled {
    ARRAY(char) text;
    jmp_buf full;
};

static void append_piece(const char *piece, size_t size, void *context)
{
    struct demangled *out = context;
    ARRAY_APPEND(&out->text, piece, size);
    if (out->text.count > MAX_DEMANGLED_BYTES)
        longjmp(out->full, 1);
}

/* Rust goes first, since its legacy names are also valid C++. */
static bool run_demanglers(const char *mangled, struct demangled *out)
{
    if (setjmp(out->full)) {
        ARRAY_APPEND(&out->text, "...", 3);
        return true;
    }
    if (rust_demangle_callback(mangled, DMGL_NO_OPTS, append_piece, out))
        return true;
    out->text.count = 0;
    /* Without the last flag, no name of more than 1,024 bytes is tried. */
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle_v3_callback(mangled, options, append_piece, out);
}

/* ThinLTO and -funique-internal-linkage-names add a long number that differs with each build. */
static void drop_unique_suffixes(char *name)
{
    static const char *const markers[] = {".llvm.", ".__uniq."};
    for (size_t i = 0; i < LENGTH_OF(markers); i++) {
        char *marker = strstr(name, markers[i]);
        if (!marker)
            continue;
        const char *number = marker + strlen(markers[i]);
        const char *rest = number + strspn(number, "0123456789ABCDEF");
        if (rest > number && (!*rest || *rest == '.' || *rest == '@'))
            memmove(marker, rest, strlen(rest) + 1);
    }
}

char *demangle_name(const char *raw)
{
    AUTO_FREE char *name = text_copy(raw);
    drop_unique_suffixes(name);
    size_t size = strcspn(name, "@");
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || size > MAX_MANGLED_BYTES)
        return TAKE(name);
    AUTO_FREE char *mangled = memory_checked(strndup(name, size));
    struct demangled out = {};
    if (!run_demanglers(mangled, &out)) {
        free(out.text.items);
        return TAKE(name);
    }
    ARRAY_APPEND(&out.text, name + size, strlen(name + size) + 1);
    return out.text.items;
}
