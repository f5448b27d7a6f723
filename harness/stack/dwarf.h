/* From an address to the source lines and functions that it stands for. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "stack/libdw.h"

typedef struct rc_place {
    char *file; /* absolute, unless the build has made its paths relative */
    /* With its namespaces and classes, and without arguments, template arguments or the numbers of
     * closures: `app::Box::start::{closure}`. */
    char *function;
    unsigned line;
} rc_place;

/* Appends an rc_place for the address's function and for each that is inlined there, innermost
 * first. Appends nothing if the module has no debug information for it. `units` is as in
 * stack/scopes.h. */
void rc_dwarf_places(rc_vec *places, rc_map *units, Dwfl_Module *module, Dwarf_Addr address);
void rc_place_free(void *place);
