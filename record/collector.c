#include "record/collector.h"

REGISTRY_DECLARE(collectors, struct collector);

void collectors_init(struct collectors *collectors)
{
    *collectors = (struct collectors){};
    REGISTRY_EACH (type, collectors) {
        ARRAY_PUSH(&collectors->all, {*type, memory_zeroed(1, (*type)->state_size)});
        if ((*type)->argp)
            ARRAY_PUSH(&collectors->parsers, {(*type)->argp});
    }
    ARRAY_PUSH(&collectors->parsers, {});
}

void collectors_deinit(struct collectors *collectors)
{
    ARRAY_EACH (each, &collectors->all) {
        if (each->type->deinit)
            each->type->deinit(each->state);
        free(each->state);
    }
    ARRAY_FREE(&collectors->all);
    ARRAY_FREE(&collectors->parsers);
}

void collectors_give_inputs(const struct collectors *collectors, void **child_inputs)
{
    ARRAY_EACH (each, &collectors->all)
        if (each->type->argp)
            *child_inputs++ = each->state;
}
