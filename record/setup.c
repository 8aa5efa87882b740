/* The start of a session: plan, rings, probes, facts, and the target. Declared in session.h. */
#include "record/session.h"

#include "common/clock.h"
#include "common/text/text.h"
#include "record/facts.h"
#include "record/pipeline/live_tasks.h"
#include "record/target/cover.h"
#include "record/target/lookup.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/syscall.h>

static void checkpoint(void *context, bool ends_segment)
{
    struct session *session = context;
    COLLECTORS_WITH (checkpoint, each, &session->options->collectors)
        each->type->checkpoint(each->state, session, ends_segment);
}

static void before_segment_end(void *context, bool ends_file)
{
    struct session *session = context;
    COLLECTORS_WITH (before_segment_end, each, &session->options->collectors)
        each->type->before_segment_end(each->state, session, ends_file);
}

void session_init(struct session *session, struct record_options *options,
                  struct warnings *warnings)
{
    *session = (struct session){options, warnings, .cgroup_fd = -1, .resume_ns = UINT64_MAX,
                                .stop_ns = UINT64_MAX};
    launch_init(&session->launch, options->program);
    session->launch.output_to_errors = text_equal(options->spool.path, "-");
    struct recording *recording = &session->recording;
    recording_init(recording, &session->spool, ELF_HOST_MACHINE, true);
    recording->tasks.discover = live_tasks_read;
    recording->before_segment_end = before_segment_end;
    recording->checkpoint = checkpoint;
    recording->process_ended = cover_again_if_alive;
    recording->context = session;
    recording->keeps_idle = options->keeps_idle;
    recording->process_names = options->process_names;
    recording->lists_every_process = options->scope != SCOPE_SYSTEM;
    session->drain = (struct drain){&session->probes, recording};
    session->probes.chosen_cpus = options->cpus;
    session->probes.is_on = !options->delay_ns && !options->starts_paused;
}

void session_deinit(struct session *session)
{
    collectors_deinit(&session->options->collectors);
    probe_set_deinit(&session->probes);
    drain_deinit(&session->drain);
    recording_deinit(&session->recording);
    spool_deinit(&session->spool);
    launch_deinit(&session->launch);
    signals_deinit(&session->signals);
    plan_deinit(&session->plan);
    ARRAY_EACH (fd, &session->root_fds)
        close(*fd);
    close_at_exit(&session->cgroup_fd);
    free(session->root_fds.items);
    free(session->roots.items);
    free(session->watched.items);
    free(session->dumps.items);
    free(session->sampled);
}

static struct error *list_cpus(struct session *session)
{
    u32_array *cpus = &session->probes.cpus;
    *cpus = ring_set_online_cpus();
    ARRAY_EACH (wanted, &session->options->cpus)
        if (!u32_array_has(cpus, *wanted))
            return error_new(ERROR_USAGE,
                             "--cpu: CPU %u is not online; choose from those that lscpu lists",
                             *wanted);
    return nullptr;
}

/* How many CPUs the target could keep busy. */
static size_t reach_of(const struct session *session)
{
    const struct record_options *options = session->options;
    cpu_set_t allowed;
    if (options->scope == SCOPE_LAUNCH && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return options->cpus.count ? options->cpus.count : session->probes.cpus.count;
}

static struct error *make_plan(struct session *session)
{
    struct plan_request request = session->options->plan;
    request.default_frequency = budget_frequency(DEFAULT_FREQUENCY, reach_of(session));
    TRY(plan_init(&session->plan, &request, session->warnings));
    if (!request.frequency && request.default_frequency < DEFAULT_FREQUENCY &&
        session->plan.frequency == request.default_frequency)
        warnings_add(session->warnings,
                     "sampling at %" PRIu64
                     " Hz, since calrec could not keep up with %zu CPUs at %d Hz; -F sets the rate",
                     request.default_frequency, reach_of(session), DEFAULT_FREQUENCY);
    return nullptr;
}

static struct error *make_rings(struct session *session)
{
    const struct plan *plan = &session->plan;
    /* The rate of an event with a fixed period is not known ahead. */
    uint64_t rate =
        plan->sampled.count * (plan->frequency ? plan->frequency : 4 * DEFAULT_FREQUENCY);
    if (plan->has_own_clock)
        rate += DEFAULT_FREQUENCY;
    struct probe_set *probes = &session->probes;
    TRY(ring_set_init(&probes->rings, &probes->cpus, rate));
    session->snapshot_bytes = budget_snapshot_bytes(probes->rings.sizes.samples);
    /* A launched program may be over before a sample needs the kernel's names. */
    bool is_sure_to_be_busy = rate && session->options->scope != SCOPE_LAUNCH;
    if (plan->kernel_allowed &&
        (is_sure_to_be_busy || budget_is_tight(probes->rings.sizes.samples, rate)))
        sites_read_kernel_names(&session->recording.sites);
    if (plan->sampled.count && session->snapshot_bytes < MAX_SNAPSHOT_BYTES / 2)
        warnings_add(
            session->warnings,
            "the locked-memory allowance leaves %u bytes of stack for each sample, so deep "
            "stacks will be truncated; raise `ulimit -l`",
            session->snapshot_bytes);
    return nullptr;
}

void session_ask_for_stacks(const struct session *session, struct perf_event_attr *attr)
{
    attr->sample_type |=
        PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = registers_perf_mask(ELF_HOST_MACHINE);
    attr->sample_stack_user = session->snapshot_bytes;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
}

struct probe *session_add_probe(struct session *session, const char *name, enum probe_role role,
                                const struct perf_event_attr *attr)
{
    return probe_set_add(&session->probes, name, role, attr);
}

static void take_sample(void *context, const struct perf_event_header *record,
                        const struct sample *sample)
{
    struct sampled_event *event = context;
    if (record->type == PERF_RECORD_SAMPLE)
        recording_add_sample(event->recording, &event->stream, sample);
}

static void add_sampled_event(struct session *session, const struct planned_event *planned,
                              struct sampled_event *event)
{
    struct perf_event_attr attr = planned->attr;
    session_ask_for_stacks(session, &attr);
    session->recording.tasks.tracks_data |= attr.mmap_data;
    attr.mmap_data = 0;
    /*
     * Only the kernel's own events can skip an idle CPU; the recording drops the others' samples.
     */
    attr.exclude_idle = attr.type == PERF_TYPE_SOFTWARE && !session->options->keeps_idle;
    *event = (struct sampled_event){
        {planned->measurement, planned->measurement, planned->name, planned->unit,
         attr.freq ? 0 : attr.sample_period},
        session_add_probe(session, planned->name, PROBE_SAMPLES, &attr),
        &session->recording,
    };
    event->probe->take = take_sample;
    event->probe->context = event;
    event->probe->leader = planned->companions.count > 0;
    ARRAY_EACH (companion, &planned->companions)
        probe_add_companion(event->probe, companion);
    ARRAY_APPEND(&event->probe->cpus, planned->cpus.items, planned->cpus.count);
}

static struct error *add_probes(struct session *session)
{
    session->task_probe =
        session_add_probe(session, "the event for forks and mappings", PROBE_TASKS,
                          &(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                    .config = PERF_COUNT_SW_DUMMY,
                                                    .exclude_kernel = 1,
                                                    .exclude_hv = 1,
                                                    .mmap = 1,
                                                    .mmap2 = 1,
                                                    .comm = 1,
                                                    .comm_exec = 1,
                                                    .task = 1});
    session->sampled = NEW_N(struct sampled_event, session->plan.sampled.count);
    for (size_t i = 0; i < session->plan.sampled.count; i++)
        add_sampled_event(session, &session->plan.sampled.items[i], &session->sampled[i]);

    COLLECTORS_WITH (prepare, each, &session->options->collectors)
        TRY(each->type->prepare(each->state, session));
    session->task_probe->attrs.items->mmap_data = session->recording.tasks.tracks_data;
    /* Declared now, so that a run without samples still says what it sampled. */
    for (size_t i = 0; i < session->plan.sampled.count; i++)
        recording_stream(&session->recording, &session->sampled[i].stream);
    return nullptr;
}

/* Without a few, no mapped file could be opened, and every stack would be cut short. */
static struct error *check_spare_descriptors(const struct session *session)
{
    int spare[8];
    size_t count = 0;
    while (count < LENGTH_OF(spare) && (spare[count] = dup(session->signals.fd)) >= 0)
        count++;
    for (size_t i = 0; i < count; i++)
        close(spare[i]);
    return count < LENGTH_OF(spare) ? error_os(EMFILE, "cannot read the target's files") : nullptr;
}

/* Exact counts go on where perf_event_open is refused, as it is in most containers. */
static struct error *prepare_events(struct session *session)
{
    bool needs_events = session->plan.sampled.count;
    ARRAY_EACH (each, &session->options->collectors.all) {
        each->is_active = each->type->is_wanted(each->state, session);
        needs_events |= each->is_active && !each->type->needs_no_events;
    }
    struct error *refusal = make_rings(session);
    if (refusal && needs_events)
        return refusal;
    error_free(refusal);
    TRY(check_spare_descriptors(session)); /* a collector would blame the file that it looks for */
    TRY(add_probes(session));
    ARRAY_EACH (probe, &session->probes.probes)
        (*probe)->is_left_out = !session->probes.rings.cpu_count;
    return nullptr;
}

/*
 * The recorder needs little CPU, but needs it before a ring fills. Anyone may ask for a short slice
 * (honoured from Linux 6.12), which gets a woken thread the CPU sooner; privilege adds priority.
 */
static void ask_to_run_promptly()
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attr = {sizeof attr, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
              .runtime_ns = 500 * NS_PER_US};
    if (sched_getscheduler(0) != SCHED_OTHER)
        return;
    syscall(SYS_sched_setattr, 0, &attr, 0);
    if (attr.nice == 0)
        setpriority(PRIO_PROCESS, 0, -10);
}

static struct error *prepare(struct session *session)
{
    if (session->options->program)
        TRY(launch_find(&session->launch));
    TRY(list_cpus(session));
    TRY(lookup_target(session));
    TRY(make_plan(session));
    /* Before signals are blocked: opening a FIFO waits for its reader. */
    TRY(spool_init(&session->spool, &session->options->spool));
    TRY(signals_init(&session->signals));
    if (session->options->program)
        signals_start_witness(&session->signals, session->options->command_line);
    TRY(prepare_events(session));
    session->recording.stacks.chain_limit =
        machine_sysctl(&(struct machine){""}, "perf_event_max_stack", 127);
    facts_of_session(session);
    return spool_check(&session->spool);
}

struct error *session_begin(struct session *session)
{
    const struct record_options *options = session->options;
    TRY(prepare(session));
    if (options->program)
        TRY(launch_hold(&session->launch));
    ask_to_run_promptly();
    session->recording.start_ns = session->drain.drained_to_ns = monotonic_ns();
    spool_fact(&session->spool, FACT_START, "%" PRIu64, clock_ns(CLOCK_REALTIME));
    TRY(cover_target(session));
    COLLECTORS_WITH (start, each, &options->collectors)
        TRY(each->type->start(each->state, session));
    TRY(check_spare_descriptors(session));
    uint64_t now = monotonic_ns();
    if (options->program)
        TRY(launch_release(&session->launch));
    if (options->delay_ns)
        session->resume_ns = now + options->delay_ns;
    if (options->duration_ns != UINT64_MAX)
        session->stop_ns = now + options->delay_ns + options->duration_ns;
    session->has_begun = true;
    return spool_publish(&session->spool, now);
}
