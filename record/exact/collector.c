/* fcover, fcount and cgprof's counts: the recorder's side of exact counting. */
#include "common/clock.h"
#include "common/text/text.h"
#include "record/exact/harvest.h"
#include "record/session.h"

#include <fcntl.h>
#include <inttypes.h>

enum {
    OPTION_INCLUDE = 0x6500,
    OPTION_EXCLUDE,
    SHORTEST_HARVEST_MS = 750,
};

struct exact {
    struct module_choice choice;
    struct exact_service service;
    struct harvest harvest;
    uint64_t start_ns, harvested_ns;
};

static error_t parse_option(int key, char *value, struct argp_state *parser)
{
    struct exact *exact = parser->input;
    if (key == OPTION_INCLUDE)
        ARRAY_PUSH(&exact->choice.included, value);
    else if (key == OPTION_EXCLUDE)
        ARRAY_PUSH(&exact->choice.excluded, value);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp exact_argp = {
    (const struct argp_option[]){
        {nullptr, 0, nullptr, 0, "Exact counts (-m fcount, fcover or cgprof):", 5},
        {"module-include", OPTION_INCLUDE, "NAME,...", 0,
         "Count only in these modules (default: all but the loader and the C runtime)"},
        {"module-exclude", OPTION_EXCLUDE, "NAME,...", 0, "Do not count in these modules"},
        {},
    },
    parse_option,
};

/* The one that asks for the most, or nullptr. */
static const char *measurement_of(const struct session *session)
{
    static const char *const names[] = {"cgprof", "fcount", "fcover"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (plan_has(&session->plan, names[i]))
            return names[i];
    return nullptr;
}

static bool is_wanted(const void *state, const struct session *session)
{
    const struct exact *exact = state;
    return measurement_of(session) || exact->choice.included.count || exact->choice.excluded.count;
}

/*
 * A function that has been restored is never seen again, which will not do where only a part of the
 * run is kept. Nor where mappings are followed: the kernel reports each restoring as two new ones.
 */
static enum counting choose_counting(const struct session *session)
{
    const struct record_options *options = session->options;
    if (plan_has(&session->plan, "cgprof"))
        return COUNTING_ARCS;
    bool keeps_part = !session->probes.is_on || options->pause_signal || options->spool.flight_ns ||
                      options->spool.rotate_ns || options->spool.rotate_bytes;
    bool needs_mappings = false;
    ARRAY_EACH (each, &options->collectors.all)
        needs_mappings |= each->is_active && !each->type->needs_no_events;
    return plan_has(&session->plan, "fcount") || session->plan.sampled.count || needs_mappings ||
                   keeps_part
               ? COUNTING_CALLS
               : COUNTING_FIRST_CALLS;
}

static struct error *check_target(const struct session *session)
{
    const char *measurement = measurement_of(session), *path = session->launch.path;
    if (!measurement)
        return error_new(ERROR_USAGE,
                         "--module-include and --module-exclude choose what -m fcount, fcover and "
                         "cgprof count; for samples, give them to calrep");
    if (session->options->scope != SCOPE_LAUNCH)
        return error_new(
            ERROR_USAGE,
            "-m %s must patch a program before it starts, so it cannot be used with -p "
            "or -a; launch the program with calrec, or use -m scgprof",
            measurement);
    if (session->options->process_names)
        return error_new(ERROR_USAGE,
                         "-m %s sums the calls of all processes, so it cannot keep to --process; "
                         "choose with --module-include",
                         measurement);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *obstacle = access(AGENT_LOADER_PATH, F_OK) != 0
                               ? exact_failure_text(FAILURE_NO_PROC)
                               : admission_obstacle(fd, getuid(), getgid());
    if (obstacle)
        return error_new(ERROR_UNSUPPORTED,
                         "-m %s cannot load its agent: %s %s; use a dynamically linked glibc build "
                         "without privileges, or sample with -m scgprof",
                         measurement, path, obstacle);
    return nullptr;
}

static struct error *prepare(void *state, struct session *session)
{
    struct exact *exact = state;
    struct exact_service *service = &exact->service;
    TRY(check_target(session));
    TRY(exact_service_init(service, choose_counting(session), &exact->choice));
    exact->harvest = (struct harvest){service, &session->spool, &session->drain,
                                      !text_equal(measurement_of(session), "fcover")};
    struct launch *launch = &session->launch;
    ARRAY_PUSH(&launch->passed_fds, service->agent_file);
    ARRAY_PUSH(&launch->last_environment,
               text_format(AGENT_LOADER_VARIABLE AGENT_LOADER_PATH "%d", service->agent_file));
    ARRAY_PUSH(&launch->last_environment,
               text_format(AGENT_KEYS_VARIABLE "%.*s", (int)sizeof service->keys,
                           (const char *)&service->keys));
    session->recording.sites.own_code = exact_service_explain;
    session->recording.sites.own_code_context = service;
    struct perf_event_attr *tasks = session->task_probe->attrs.items;
    if (service->counting == COUNTING_FIRST_CALLS)
        tasks->mmap = tasks->mmap2 = 0;
    return nullptr;
}

static struct error *start(void *state, struct session *)
{
    struct exact *exact = state;
    exact->start_ns = exact->harvested_ns = monotonic_ns();
    return exact_service_start(&exact->service);
}

static void switched(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct exact *exact = state;
    harvest_counts(&exact->harvest, !session->probes.is_on);
}

static void harvest_now(struct exact *exact, const struct session *session, bool lists_functions)
{
    exact->harvested_ns = monotonic_ns();
    harvest_counts(&exact->harvest, session->probes.is_on);
    if (lists_functions)
        harvest_list_functions(&exact->harvest);
}

/* Ever more rarely, so that a long run's trace stays small and a killed calrec leaves half. */
static struct error *tick(void *state, struct session *session, uint64_t now_ns)
{
    struct exact *exact = state;
    uint64_t rest_ns = MAX(exact->harvested_ns - exact->start_ns, SHORTEST_HARVEST_MS * NS_PER_MS);
    /* The flight recorder would forget the list. */
    if (now_ns >= exact->harvested_ns + rest_ns && !session->ending)
        harvest_now(exact, session, !session->options->spool.flight_ns);
    return nullptr;
}

static void before_segment_end(void *state, struct session *session, bool ends_file)
{
    struct exact *exact = state;
    if (ends_file || session->options->spool.flight_ns)
        harvest_now(exact, session, ends_file);
    if (ends_file)
        harvest_list_afresh(&exact->harvest);
}

static void checkpoint(void *state, struct session *session, [[maybe_unused]] bool ends_segment)
{
    harvest_gaps(&((struct exact *)state)->harvest, session->warnings);
}

static void note_silent_gaps(struct exact *exact, const struct session *session)
{
    struct exact_service *service = &exact->service;
    const struct shared_region *shared = service->shared;
    if (!service->programs_entered && session->launch.has_ended)
        warnings_add(&service->gaps, "nothing is counted: the loader of %s did not start the agent",
                     session->launch.path);
    uint64_t programs = session->recording.tasks.exec_count + 1;
    uint64_t known = service->programs_entered + service->programs_refused + shared->unheard;
    if (service->programs_entered && programs > known)
        warnings_add(
            &service->gaps,
            "programs that were started out of the agent's sight, as by a raw system call, "
            "are not counted: %" PRIu64 " of them",
            programs - known);
    if (shared->unheard)
        warnings_add(
            &service->gaps,
            "%u programs or modules are not counted, first %.*s: a process could not reach "
            "calrec, from another network namespace or for lack of descriptors",
            shared->unheard, AGENT_PATH_BYTES, shared->first_unheard);
    ARRAY_EACH (list, &exact->choice.included) {
        bool is_used = false;
        ARRAY_EACH (module, &service->modules)
            is_used |= admission_is_listed(*list, (*module)->name, (*module)->is.path);
        if (!is_used)
            warnings_add(
                &service->gaps,
                "--module-include %s matches no module that was loaded; give a name as ldd "
                "shows it, or its start up to a dot",
                *list);
    }
}

static void finish(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct exact *exact = state;
    exact_service_stop(&exact->service);
    note_silent_gaps(exact, session);
    harvest_gaps(&exact->harvest, session->warnings);
    harvest_now(exact, session, true);
}

static void deinit(void *state)
{
    struct exact *exact = state;
    if (exact->service.choice)
        exact_service_deinit(&exact->service);
    harvest_deinit(&exact->harvest);
    free(exact->choice.included.items);
    free(exact->choice.excluded.items);
}

static const struct collector exact_collector = {
    .state_size = sizeof(struct exact),
    .argp = &exact_argp,
    .needs_no_events = true,
    .is_wanted = is_wanted,
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .switched = switched,
    .before_segment_end = before_segment_end,
    .checkpoint = checkpoint,
    .finish = finish,
    .deinit = deinit,
};
REGISTER(collectors, exact_collector);
