/* A row of TRACE_CSTACK is a stretch of time, which may lie across an edge of --time. */
#pragma once

#include "analyze/model/profile.h"

/* To the part inside. One that lies wholly outside stays as it is, for the filter to drop. */
void wall_row_cut(const struct profile *profile, uint64_t *time_ns, uint64_t *weight_ns);
/* A batch's row, cut in that way. */
void wall_row_read(const struct profile *profile, const struct trace_batch *batch, size_t at,
                   uint64_t *row);
