#include "common/catalogue/events/encode.h"

#include "common/catalogue/events/libpfm.h"
#include "common/catalogue/events/sysfs.h"
#include "common/text/parse.h"
#include "common/text/text.h"

#include <inttypes.h>

struct encoder {
    const struct machine *machine;
    const struct core_pmu *core;
    struct encoded_event *event;
};

struct modifiers {
    bool user, kernel;
    unsigned precision;
    uint64_t threshold;
};

bool event_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

void encoded_event_deinit(struct encoded_event *event)
{
    free(TAKE(event->name));
}

/* Whether the error only says that the name was not found, in which case it is consumed. */
static bool try_elsewhere(struct error *error)
{
    bool missing = error && error->kind == ERROR_MISSING;
    if (missing)
        error_free(error);
    return missing;
}

static struct error *read_modifier(const char *text, struct modifiers *modifiers, bool *was_one)
{
    static const char *const levels[] = {"user", "kernel", "all", nullptr};
    *was_one = true;
    if (*text && !text[strspn(text, "ukp")]) {
        modifiers->user |= strchr(text, 'u') != nullptr;
        modifiers->kernel |= strchr(text, 'k') != nullptr;
        for (; *text; text++)
            modifiers->precision += *text == 'p';
    } else if (strncasecmp(text, "PLM=", 4) == 0) {
        int level;
        TRY(parse_choice("PLM", text + 4, levels, &level));
        modifiers->user |= level != 1;
        modifiers->kernel |= level != 0;
    } else if (strncasecmp(text, "threshold=", 10) == 0) {
        TRY(parse_integer("threshold", text + 10, 0, 255, &modifiers->threshold));
    } else {
        *was_one = false;
    }
    return nullptr;
}

/* Cuts them off the name's end. */
static struct error *take_modifiers(char *name, struct modifiers *modifiers)
{
    for (bool was_one = true; was_one;) {
        char *slash = strrchr(name, '/'), *colon = strrchr(slash ? slash : name, ':');
        char *start = colon ? colon + 1 : slash ? slash + 1 : nullptr;
        if (!start)
            break;
        TRY(read_modifier(start, modifiers, &was_one));
        if (was_one)
            *(colon ? colon : start) = 0;
    }
    return nullptr;
}

static struct error *apply_modifiers(const struct encoder *encoder, struct modifiers modifiers)
{
    struct encoded_event *event = encoder->event;
    if (modifiers.user || modifiers.kernel) {
        event->attr.exclude_user = !modifiers.user;
        event->attr.exclude_kernel = event->attr.exclude_hv = !modifiers.kernel;
    }
    event->has_level = modifiers.kernel || event->attr.exclude_user || event->attr.exclude_kernel;
    if (modifiers.precision)
        event->attr.precise_ip = MIN(modifiers.precision, 3) & 3;
    if (!modifiers.threshold)
        return nullptr;
    AUTO_FREE char *term = text_format("cmask=%" PRIu64, modifiers.threshold);
    if (!encoder->core || event->attr.type != encoder->core->type)
        return error_new(ERROR_USAGE, "event %s takes no threshold; name one of the CPU's own",
                         event->name);
    TRY(sysfs_encode(encoder->machine, encoder->core->name, term, &event->attr));
    text_append(&event->name, ":", "threshold=%" PRIu64, modifiers.threshold);
    return nullptr;
}

static struct error *encode_spelled(const struct encoder *encoder, const char *text)
{
    struct perf_event_attr *attr = &encoder->event->attr;
    if (!strchr(text, '/'))
        return sysfs_encode_tracepoint(encoder->machine, text, attr);
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    const char *pmu = strsep(&rest, "/"), *terms = strsep(&rest, "/");
    if (!rest || *rest)
        return error_new(ERROR_USAGE, "event '%s' is not valid; write PMU/TERM=VALUE,.../", text);
    ARRAY_EACH (other, &encoder->machine->cores)
        if (other != encoder->core && text_equal(other->name, pmu))
            return error_new(ERROR_MISSING, "only the cores of %s have the event %s", pmu, text);
    const char *own = encoder->core ? encoder->core->name : "cpu";
    return sysfs_encode(encoder->machine, *pmu ? pmu : own, terms, attr);
}

static struct error *encode_known(const struct encoder *encoder, const struct family_event *known)
{
    if (known->spelled)
        return encode_spelled(encoder, known->spelled);
    if (known->must_be_listed &&
        (!encoder->core || !sysfs_has_event(encoder->machine, encoder->core->name, known->name)))
        return error_new(ERROR_MISSING,
                         "this machine's PMU does not offer %s; `calrep info all` "
                         "lists the events",
                         known->name);
    struct perf_event_attr *attr = &encoder->event->attr;
    attr->type = known->type;
    attr->config = known->config;
    attr->config1 = known->config1;
    return nullptr;
}

static struct error *encode_name(const struct encoder *encoder, const char *name, bool may_expand);

static struct error *encode_abbreviated(const struct encoder *encoder, const char *text)
{
    AUTO(event_listing_deinit) struct event_listing listing = {};
    TRY(event_listing_of_machine(&listing, encoder->machine));
    const char *name = nullptr;
    TRY(event_listing_expand(&listing, text, &name));
    return encode_name(encoder, name, false);
}

static const char *usual_name(const char *name)
{
    static const char *const perf_aliases[][2] = {
        {"cpu-cycles", "cycles"},  {"cpu_cycles", "cycles"},   {"branch-instructions", "branches"},
        {"faults", "page-faults"}, {"cs", "context-switches"}, {"migrations", "cpu-migrations"},
    };
    for (size_t i = 0; i < LENGTH_OF(perf_aliases); i++)
        if (strcasecmp(name, perf_aliases[i][0]) == 0)
            return perf_aliases[i][1];
    return name;
}

static struct error *encode_name(const struct encoder *encoder, const char *name, bool may_expand)
{
    const struct core_pmu *core = encoder->core;
    struct encoded_event *event = encoder->event;
    const struct family_event *known =
        family_find_event(core ? core->family : &family_generic, usual_name(name));
    free(event->name);
    event->name = text_copy(known ? known->name : name);
    if (known)
        return encode_known(encoder, known);
    if (strchr(name, '/'))
        return encode_spelled(encoder, name);
    if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
        event->attr.type = PERF_TYPE_RAW;
        event->attr.config = strtoull(name + 1, nullptr, 16);
        return nullptr;
    }
    if (core && sysfs_has_event(encoder->machine, core->name, name))
        return sysfs_encode(encoder->machine, core->name, name, &event->attr);
    struct error *error = libpfm_encode(name, &event->attr);
    if (!try_elsewhere(error))
        return error;
    event->attr = (struct perf_event_attr){.size = sizeof event->attr};
    if (strchr(name, ':') || !may_expand)
        return sysfs_encode_tracepoint(encoder->machine, name, &event->attr);
    return encode_abbreviated(encoder, name);
}

/* Left to itself, the kernel gives a generic event to the first kind of core only. */
static struct error *bind_to_core(const struct encoder *encoder, bool is_portable)
{
    const struct core_pmu *core = encoder->core;
    struct perf_event_attr *attr = &encoder->event->attr;
    bool is_hybrid = encoder->machine->cores.count > 1;
    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    if (is_generic && is_hybrid)
        attr->config = (attr->config & UINT32_MAX) | (uint64_t)core->type << 32;
    else if (attr->type == PERF_TYPE_RAW && (is_portable || !is_hybrid))
        attr->type = core->type;
    else if (attr->type != core->type)
        ARRAY_EACH (other, &encoder->machine->cores)
            if (other->type == attr->type || attr->type == PERF_TYPE_RAW)
                return error_new(ERROR_MISSING,
                                 "the cores of %s have no event %s; write it as "
                                 "%s/TERMS/",
                                 core->name, encoder->event->name, core->name);
    encoder->event->is_core = is_generic || attr->type == core->type;
    return nullptr;
}

struct error *event_encode(const struct machine *machine, const struct core_pmu *core,
                           const char *name, struct encoded_event *event)
{
    *event = (struct encoded_event){.attr.size = sizeof event->attr};
    struct encoder encoder = {machine, core, event};
    struct modifiers modifiers = {};
    AUTO_FREE char *plain = text_copy(name);
    TRY(take_modifiers(plain, &modifiers));
    TRY(encode_name(&encoder, plain, true));
    if (core)
        TRY(bind_to_core(&encoder, family_find_event(core->family, event->name)));
    return apply_modifiers(&encoder, modifiers);
}
