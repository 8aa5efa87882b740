#include "common/catalogue/encode.h"

#include "common/parse.h"
#include "common/text.h"

#include <perfmon/pfmlib.h>

/* As in <perfmon/pfmlib_perf_event.h>, which would replace the kernel's header by an older copy. */
struct libpfm_request {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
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

static struct error *encode_by_libpfm(const char *name, struct perf_event_attr *attr)
{
    struct libpfm_request request = {.attr = attr, .size = sizeof request};
    int status = pfm_initialize();
    if (status == PFM_SUCCESS)
        status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (status == PFM_SUCCESS)
        return NULL;
    return error_new(ERROR_MISSING, "event '%s': %s; `calrep info all` lists the events", name,
                     pfm_strerror(status));
}

struct error *event_encode(UNUSED const struct machine *machine, const struct core_pmu *core,
                           const char *name, struct encoded_event *event)
{
    *event = (struct encoded_event){.attr.size = sizeof event->attr};
    const struct family_event *known =
        family_find_event(core ? core->family : &family_generic, name);
    if (known) {
        event->attr.type = known->type;
        event->attr.config = known->config;
    } else {
        TRY(encode_by_libpfm(name, &event->attr));
    }
    event->name = text_copy(known ? known->name : name);
    event->is_core = event->attr.type != PERF_TYPE_SOFTWARE;
    return NULL;
}
