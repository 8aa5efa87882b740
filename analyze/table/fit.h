/* Fits printable UTF-8 to a number of a terminal's cells. */
#pragma once

#include "common/memory.h"

size_t fit_width(const char *text);
/* Each shortens `text` in place, and marks what it removes with "..". */
void fit_end(char *text, size_t width);
/* Gives up a function's parameters first, then its template arguments, then its middle. */
void fit_name(char *text, size_t width);
/*
 * Writes `text`, `ending` and a newline. The cursor is at `indent`, where further lines start too.
 */
void fit_paragraph(const char *text, size_t indent, size_t width, const char *ending, FILE *out);
