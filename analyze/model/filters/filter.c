#include "analyze/model/filters/filter.h"

#include "analyze/model/filters/pattern.h"
#include "analyze/model/functions.h"
#include "common/text/name_list.h"
#include "common/text/text.h"

enum {
    ASKED = 0x80 /* beside the flags of enum filter_match */
};

struct rule {
    struct pattern pattern;
    enum filter_match match;
};

struct thread_state {
    enum filter_verdict verdict;
    bool chose_matching_name;
};

struct filter {
    struct profile *profile;
    const struct filter_options *options;
    ARRAY(struct rule) rules;
    ARRAY(struct thread_state) threads;
    byte_array frame_matches; /* with ASKED, once they are known */
    byte_array stack_matches; /* of all the stack's frames together */
    u32_array shown_stacks;
};

static struct error *add_patterns(struct filter *filter, const char *option,
                                  const text_array *texts, enum filter_match match)
{
    ARRAY_EACH (text, texts) {
        struct rule *rule = &filter->rules.items[filter->rules.count];
        rule->match = match;
        TRY(pattern_init(&rule->pattern, option, *text));
        filter->rules.count++;
    }
    return nullptr;
}

struct error *filter_create(struct profile *profile, struct filter **created)
{
    const struct filter_options *options = &profile->options.filter;
    struct filter *filter = *created = NEW(struct filter);
    *filter = (struct filter){profile, options};
    bool chooses = options->processes.count || options->threads.count;
    ARRAY_PUSH(&filter->threads, {chooses ? FILTER_DROP : FILTER_KEEP});
    ARRAY_EXTEND(&filter->stack_matches, 1);
    ARRAY_EXTEND(&filter->shown_stacks, 1);
    ARRAY_RESERVE(&filter->rules,
                  options->focus.count + options->ignore.count + options->skip.count);
    TRY(add_patterns(filter, "--focus", &options->focus, FILTER_FOCUSED));
    TRY(add_patterns(filter, "--ignore", &options->ignore, FILTER_IGNORED));
    return add_patterns(filter, "--skip-functions", &options->skip, FILTER_SKIPPED);
}

void filter_destroy(struct filter *filter)
{
    ARRAY_EACH (rule, &filter->rules)
        pattern_deinit(&rule->pattern);
    free(filter->rules.items);
    free(filter->threads.items);
    free(filter->frame_matches.items);
    free(filter->stack_matches.items);
    free(filter->shown_stacks.items);
    free(filter);
}

unsigned filter_match_name(const struct filter *filter, const char *name)
{
    unsigned matches = 0;
    ARRAY_EACH (rule, &filter->rules)
        if (pattern_matches(&rule->pattern, name))
            matches |= rule->match;
    return matches;
}

static bool any_matches(const text_array *lists, const char *separators,
                        bool (*matches)(const char *wanted, const char *name), const char *name)
{
    ARRAY_EACH (list, lists)
        if (name_list_matches(*list, separators, matches, name))
            return true;
    return false;
}

bool filter_excludes_module(const struct filter *filter, const char *path)
{
    const struct filter_options *options = filter->options;
    return any_matches(&options->module_exclude, MODULE_LIST_SEPARATORS, name_matches_module,
                       path) ||
           (options->module_include.count &&
            !any_matches(&options->module_include, MODULE_LIST_SEPARATORS, name_matches_module,
                         path));
}

static bool is_chosen(const text_array *lists, const char *name, uint32_t id)
{
    if (!lists->count)
        return true;
    AUTO_FREE char *number = text_format("%u", id);
    return any_matches(lists, ",", name_matches, name) ||
           any_matches(lists, ",", text_equal, number);
}

/* A renamed thread does not answer to its first name, which was its creator's. */
void filter_name_thread(struct filter *filter, uint32_t thread, bool is_renamed)
{
    const struct profile *profile = filter->profile;
    const struct profile_thread *named = &profile->threads.items[thread];
    const struct trace_process *process = profile_process_of(profile, thread);
    ARRAY_EXTEND(&filter->threads, thread + 1);
    struct thread_state *state = &filter->threads.items[thread];
    bool matches =
        state->chose_matching_name || is_chosen(&filter->options->threads, named->name, named->tid);
    state->chose_matching_name = matches && is_renamed;
    if (!is_chosen(&filter->options->processes, profile_text(profile, process->name), process->pid))
        state->verdict = FILTER_DROP;
    else
        state->verdict = matches ? FILTER_KEEP : FILTER_OTHER_THREAD;
}

/* Catches up with the table of stacks. */
static void match_stacks(struct filter *filter)
{
    const struct trace_tables *tables = &filter->profile->tables;
    byte_array *frames = &filter->frame_matches, *stacks = &filter->stack_matches;
    size_t first = stacks->count;
    ARRAY_EXTEND(frames, tables->frames.count);
    ARRAY_EXTEND(stacks, tables->stacks.count);
    for (size_t at = first; at < stacks->count; at++) {
        struct trace_stack stack = tables->stacks.items[at];
        if (!frames->items[stack.frame])
            frames->items[stack.frame] =
                ASKED | function_index_matches(filter->profile, stack.frame);
        stacks->items[at] = stacks->items[stack.caller] | frames->items[stack.frame];
    }
}

static bool keeps_stack(struct filter *filter, uint32_t stack)
{
    if (stack >= filter->stack_matches.count)
        match_stacks(filter);
    unsigned wanted = filter->options->focus.count ? FILTER_FOCUSED : 0;
    return (filter->stack_matches.items[stack] & (FILTER_IGNORED | wanted)) == wanted;
}

void filter_prefetch(const struct filter *filter, const uint64_t *stacks, size_t count)
{
    for (size_t i = 0; filter->stack_matches.count > 1 && i < count; i++)
        __builtin_prefetch(
            &filter->stack_matches.items[MIN(stacks[i], filter->stack_matches.count)]);
}

enum filter_verdict filter_judge(struct filter *filter, uint64_t time_ns, uint32_t thread,
                                 uint32_t stack)
{
    const struct filter_options *options = filter->options;
    if (time_ns < options->from_ns || (options->to_ns && time_ns >= options->to_ns))
        return FILTER_DROP;
    if ((options->focus.count || options->ignore.count) && !keeps_stack(filter, stack))
        return FILTER_DROP;
    return filter->threads.items[thread].verdict;
}

bool profile_keeps(struct profile *profile, uint64_t time_ns, uint32_t trace_thread, uint32_t stack)
{
    return filter_judge(profile->filter, time_ns, profile_thread_of(profile, trace_thread),
                        stack) == FILTER_KEEP;
}

bool profile_keeps_thread(struct profile *profile, uint32_t trace_thread)
{
    return profile->filter->threads.items[profile_thread_of(profile, trace_thread)].verdict ==
           FILTER_KEEP;
}

bool profile_is_filtered(const struct profile *profile)
{
    const struct filter_options *options = &profile->options.filter;
    return options->processes.count || options->threads.count || options->focus.count ||
           options->ignore.count || options->from_ns || options->to_ns;
}

bool profile_reshapes_stacks(const struct profile *profile)
{
    const struct filter_options *options = &profile->options.filter;
    return options->skip.count || options->module_include.count || options->module_exclude.count;
}

/* The calls within an excluded module are one frame. */
static bool is_hidden_under(struct profile *profile, uint32_t frame, uint32_t caller)
{
    const uint32_t *functions;
    if (profile->options.filter.skip.count &&
        !profile_frame_functions(profile, frame, profile->options.inlines, &functions))
        return true;
    uint32_t function = profile_frame_function(profile, frame);
    return profile_function_module(profile, function)->is_excluded &&
           function == profile_frame_function(profile, profile->tables.stacks.items[caller].frame);
}

uint32_t profile_shown_stack(struct profile *profile, uint32_t stack)
{
    if (!profile_reshapes_stacks(profile))
        return stack;
    u32_array *shown = &profile->filter->shown_stacks;
    while (shown->count <= stack) {
        struct trace_stack next = profile->tables.stacks.items[shown->count];
        uint32_t caller = shown->items[next.caller];
        if (is_hidden_under(profile, next.frame, caller))
            ARRAY_PUSH(shown, caller);
        else if (caller == next.caller)
            ARRAY_PUSH(shown, shown->count);
        else
            ARRAY_PUSH(shown, trace_add_stack(&profile->tables, caller, next.frame));
    }
    return shown->items[stack];
}
