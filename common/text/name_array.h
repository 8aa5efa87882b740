/* Arrays of names, which own their texts. */
#pragma once

#include "common/containers/array.h"

typedef ARRAY(char *) name_array;
void name_array_free(name_array *names);
bool name_array_has(const name_array *names, const char *name);
void name_array_add_once(name_array *names, const char *name);
char *name_array_join(const name_array *names, const char *separator);
/* The parts of `text` that are not blank, trimmed. Between a pair of slashes nothing separates. */
name_array names_split(const char *text, const char *separators);
/* Whether a list that is joined by spaces has the word, in any letter case. nullptr is empty. */
bool words_contain(const char *words, const char *word);
