/*
 * Answers the agents of a run, on a thread of its own: a program waits while its modules are
 * planned, and the recorder's rings cannot.
 */
#pragma once

#include "record/exact/patch/plan.h"
#include "record/exact/service/admission.h"
#include "record/pipeline/code/modules.h"

#include <pthread.h>

/* A file that some process has loaded. Only `failure` changes once it is listed. */
struct exact_module {
    struct module is; /* for the recorder's thread */
    char *name;       /* by which it was first loaded */
    struct patch_plan *plan;
    uint32_t first_site;
    enum agent_failure failure; /* in any process */
};

struct exact_service {
    enum counting counting;
    const struct module_choice *choice;
    struct agent_keys keys;
    int socket, stop, agent_file, shared_file;
    struct shared_region *shared;
    unsigned shard_bits;

    pthread_t thread;
    bool is_running;
    struct map module_of_file; /* these are the thread's own while it runs */
    uint32_t site_count;
    uint64_t copied_bytes; /* of the modules' files */
    uint64_t programs_entered, programs_refused;

    pthread_mutex_t lock;                 /* for the rest */
    ARRAY(struct exact_module *) modules; /* from number 1 */
    struct warnings gaps;                 /* what went uncounted */
};

/* The choice must outlive the service. Deinit it after a failure too. */
[[nodiscard]] struct error *exact_service_init(struct exact_service *service,
                                               enum counting counting,
                                               const struct module_choice *choice);
void exact_service_deinit(struct exact_service *service);
[[nodiscard]] struct error *exact_service_start(struct exact_service *service);
/* Programs run on as they are patched, and what they load or start from now on is left alone. */
void exact_service_stop(struct exact_service *service);

/* nullptr if there is no such module. */
struct exact_module *exact_service_module(struct exact_service *service, uint64_t number);
/* The recorder's `own_code`. */
bool exact_service_explain(void *service, const char *name, uint64_t offset, uint64_t *stands_for);

/* For the service's thread. Fills in the reply, and gives a descriptor to send and close, or -1. */
int exact_answer(struct exact_service *service, const struct agent_request *request,
                 const char *path, int file, struct agent_reply *reply);
/* A file in memory that nobody can resize. With `bytes`, nobody can change it. */
[[nodiscard]] struct error *exact_memory_file(const char *name, const void *bytes, size_t size,
                                              int *fd);
const char *exact_failure_text(enum agent_failure failure);
