/* What calrec tells the user while it runs and when it ends. */
#pragma once

#include "record/session.h"

struct status_line {
    bool is_enabled, is_drawn;
    uint64_t next_ns;
};

void status_init(struct status_line *status, const struct record_options *options);
/* Prints new warnings and dumps, and redraws the line. */
void status_update(struct status_line *status, struct session *session);
void status_erase(struct status_line *status);
/* One line, with the next command to run. */
void status_summarize(const struct recording *recording, uint64_t elapsed_ns, const char *report);
