/* What the two halves of `calrep info` share. */
#pragma once

#include "analyze/command/report.h"
#include "common/catalogue/family.h"

/* Whether one of the words is "all" or a part of the name, in any letter case. */
bool info_matches(const text_array *words, const char *name);
/* For people: a label, and a text that is wrapped. Nothing for an empty text. */
void info_add_field(struct table *table, const char *label, const char *text);
/* A table for info_add_field. It is left out of JSON and CSV. */
struct table *info_add_entry(struct document *document, const char *key, const char *title);

/* Describes the reports, measurements and event sets that match, for one family. */
[[nodiscard]] struct error *info_describe_reports(const text_array *words,
                                                  const struct family *family,
                                                  struct document *document);
