/*
 * The I/O of the whole target. A process's figures include its ended threads and the children that
 * it has waited for, so they hold what readings of threads miss.
 */
#pragma once

#include "format/streams/usage.h"
#include "record/session.h"

struct io_figures {
    uint64_t of[IO_USAGE_AMOUNTS];
};

/* No process of the target will wait for these, so their figures go when they do. */
typedef ARRAY(struct io_root {
    uint32_t pid;
    struct io_figures last;
}) io_root_array;

/* A zeroed one is ready to begin. */
struct io_totals {
    io_root_array roots;
    struct io_figures gone;
    struct io_figures reaped_before; /* by calrec itself */
    bool has_reaped;
};

/* From the text of /proc/.../io, which it frees. False if that is nullptr. */
bool io_parse(char *text, uint64_t *amounts);

/* Gives the figures so far. False if some cannot be read that would later pass for new. */
bool io_totals_begin(struct io_totals *totals, const struct session *session,
                     struct io_figures *figures);
/* After each drain, so that it sees a launched program's end before calrec's threads end. */
void io_totals_follow(struct io_totals *totals, const struct session *session);
/* They can be too low for a while, as when a child has ended and is not yet waited for. */
struct io_figures io_totals_read(struct io_totals *totals, const struct session *session);
void io_totals_deinit(struct io_totals *totals);
