/* An index of the functions, blocks, types and namespaces in one unit of debug information. An
 * entry there does not know its parent, and a walk to it can take as long as one through the whole
 * unit. */
#pragma once

#include "base/map.h"
#include "stack/libdw.h"

typedef struct rc_scope {
    Dwarf_Die die;
    int tag;
    struct rc_scope *outer; /* NULL at the top of the unit */
} rc_scope;

/* `units` keeps each unit's index from its first use on, and so must not outlive its file. These
 * give NULL if there is none. */

/* The innermost function or block that holds an address. */
rc_scope *rc_scope_at(rc_map *units, Dwarf_Die *unit, Dwarf_Addr address);
rc_scope *rc_scope_of(rc_map *units, Dwarf_Die *die);
void rc_scopes_free(rc_map *units);
