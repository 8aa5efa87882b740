/* What a trace says about how, and on what, it was recorded. */
#pragma once

#include "record/session.h"

/* The recorder, the labels: what an import has too. */
void facts_of_options(struct spool *spool, const struct record_options *options);
void facts_of_session(struct session *session);
