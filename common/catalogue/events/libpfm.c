#include "common/catalogue/events/libpfm.h"

#include "common/files/loaded.h"
#include "common/text/text.h"

#include <perfmon/pfmlib.h>

struct libpfm {
    typeof(pfm_initialize) *pfm_initialize;
    typeof(pfm_strerror) *pfm_strerror;
    typeof(pfm_get_os_event_encoding) *pfm_get_os_event_encoding;
    typeof(pfm_get_pmu_info) *pfm_get_pmu_info;
    typeof(pfm_get_event_info) *pfm_get_event_info;
    typeof(pfm_get_event_attr_info) *pfm_get_event_attr_info;
    typeof(pfm_get_event_next) *pfm_get_event_next;
};

/* As in <perfmon/pfmlib_perf_event.h>, which would replace the kernel's header by an older copy. */
struct libpfm_request {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

static bool load(struct libpfm *pfm, struct error **error)
{
#ifdef STATIC_BUILD
#define FIND(function) function
#else
#define FIND(function) LOADED(library, function)
    void *library = dlopen("libpfm.so.4", RTLD_LAZY);
    if (!library) {
        *error =
            error_new(ERROR_SYSTEM, "%s; install libpfm4 to name this CPU's events", dlerror());
        return false;
    }
#endif
    *pfm = (struct libpfm){
        FIND(pfm_initialize),     FIND(pfm_strerror),       FIND(pfm_get_os_event_encoding),
        FIND(pfm_get_pmu_info),   FIND(pfm_get_event_info), FIND(pfm_get_event_attr_info),
        FIND(pfm_get_event_next),
    };
    int status = pfm->pfm_initialize();
    if (status != PFM_SUCCESS)
        *error = error_new(ERROR_SYSTEM, "cannot start libpfm4: %s", pfm->pfm_strerror(status));
    return status == PFM_SUCCESS;
}

struct error *libpfm_encode(const char *name, struct perf_event_attr *attr)
{
    struct libpfm pfm;
    struct error *error = nullptr;
    if (!load(&pfm, &error))
        return error;
    struct libpfm_request request = {.attr = attr, .size = sizeof request};
    int status =
        pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    /* libpfm4 leaves out guests, which some PMUs refuse to do. */
    attr->exclude_guest = attr->exclude_hv = 0;
    attr->size = sizeof *attr;
    /* Release 4.13 gives Intel's TOPDOWN.*_SLOTS no event number, which makes them other events. */
    if (strcasestr(name, "TOPDOWN") && strcasestr(name, "_SLOTS") && !(attr->config & 0x80ff))
        attr->config |= 0xa4;
    if (status == PFM_SUCCESS)
        return nullptr;
    return error_new(status == PFM_ERR_NOTFOUND || status == PFM_ERR_ATTR ? ERROR_MISSING
                                                                          : ERROR_USAGE,
                     "event '%s': %s; `calrep info %.*s` shows its forms", name,
                     pfm.pfm_strerror(status), (int)strcspn(name, ".:"), name);
}

static void list_event(const struct libpfm *pfm, const char *model, int index,
                       struct event_listing *listing)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    bool has_umasks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t umask = {.size = sizeof umask};
        if (pfm->pfm_get_event_attr_info(index, i, PFM_OS_NONE, &umask) != PFM_SUCCESS ||
            umask.type != PFM_ATTR_UMASK)
            continue;
        AUTO_FREE char *name = text_format("%s.%s", event.name, umask.name);
        event_listing_add(listing,
                          (struct event_description){name, .definition = event.desc,
                                                     .umask = umask.desc, .source = model});
        has_umasks = true;
    }
    if (!has_umasks)
        event_listing_add(listing, (struct event_description){event.name, .definition = event.desc,
                                                              .source = model});
}

static bool describe_core(const struct libpfm *pfm, int number, pfm_pmu_info_t *pmu)
{
    *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
    return pfm->pfm_get_pmu_info((pfm_pmu_t)number, pmu) == PFM_SUCCESS &&
           pmu->type == PFM_PMU_TYPE_CORE;
}

/* A newer library has more PMUs than this header's PFM_PMU_MAX. */
#define MOST_PMUS (4 * PFM_PMU_MAX)

struct error *libpfm_list(const char *model, struct event_listing *listing)
{
    struct libpfm pfm;
    struct error *error = nullptr;
    if (!load(&pfm, &error))
        return error;
    bool found = false;
    for (int number = 0; number < MOST_PMUS; number++) {
        pfm_pmu_info_t pmu;
        if (!describe_core(&pfm, number, &pmu) ||
            (model ? strcasecmp(pmu.name, model) != 0 : !pmu.is_present))
            continue;
        for (int index = pmu.first_event; index >= 0; index = pfm.pfm_get_event_next(index))
            list_event(&pfm, pmu.name, index, listing);
        found = true;
    }
    return found || !model ? nullptr : error_new(ERROR_MISSING, "libpfm4 does not know %s", model);
}

struct error *libpfm_models(name_array *names)
{
    struct libpfm pfm;
    struct error *error = nullptr;
    if (!load(&pfm, &error))
        return error;
    for (int number = 0; number < MOST_PMUS; number++) {
        pfm_pmu_info_t pmu;
        if (describe_core(&pfm, number, &pmu))
            name_array_add_once(names, pmu.name);
    }
    return nullptr;
}
