/* The attributes of a debugging entry itself, not those that it inherits. */
#pragma once

#include <elfutils/libdw.h>

/* 0 where it is absent. */
static inline uint64_t entry_number(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, attribute, &found), &value) == 0 ? value : 0;
}

/* nullptr where it is absent. */
static inline const char *entry_text(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr(entry, attribute, &found));
}
