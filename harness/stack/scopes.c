#include "stack/scopes.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/vec.h"

enum {
    DEPTH_MAX = 256
};

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

static void add_children(rc_vec *scopes, Dwarf_Die *parent, rc_scope *outer, int depth)
{
    Dwarf_Die die;
    for (int end = depth == DEPTH_MAX || rc_dw.dwarf_child(parent, &die); !end;
         end = rc_dw.dwarf_siblingof(&die, &die)) {
        const int tag = rc_dw.dwarf_tag(&die);
        if (!is_scope(tag))
            continue;
        rc_scope *scope = rc_alloc(sizeof *scope);
        *scope = (rc_scope){die, tag, outer};
        rc_vec_push(scopes, scope);
        add_children(scopes, &die, scope, depth + 1);
    }
}

/* In the order in which they are stored, each before those inside it. */
static const rc_vec *scopes_of(rc_map *units, Dwarf_Die *unit)
{
    char key[32];
    snprintf(key, sizeof key, "%p", unit->addr);
    rc_vec *scopes = rc_map_get(units, key);
    if (!scopes) {
        scopes = rc_alloc(sizeof *scopes);
        rc_map_put(units, key, scopes);
        add_children(scopes, unit, NULL, 0);
    }
    return scopes;
}

rc_scope *rc_scope_at(rc_map *units, Dwarf_Die *unit, Dwarf_Addr address)
{
    const rc_vec *scopes = scopes_of(units, unit);
    rc_scope *found = NULL;
    RC_EACH (i, rc_scope *, scope, scopes) {
        const bool can_be = found ? scope->outer == found : scope->tag == DW_TAG_subprogram;
        /* A function that the linker has dropped is said to start at 0. */
        if (can_be && rc_dw.dwarf_haspc(&scope->die, address) > 0 &&
            rc_dw.dwarf_haspc(&scope->die, 0) <= 0)
            found = scope;
    }
    return found;
}

static int compare_places(const void *key, const void *item)
{
    const char *wanted = ((const Dwarf_Die *)key)->addr;
    const char *place = (*(rc_scope *const *)item)->die.addr;
    return (wanted > place) - (wanted < place);
}

rc_scope *rc_scope_of(rc_map *units, Dwarf_Die *die)
{
    Dwarf_Die unit;
    if (!rc_dw.dwarf_diecu(die, &unit, NULL, NULL))
        return NULL;
    const rc_vec *scopes = scopes_of(units, &unit);
    void **found = scopes->count ? bsearch(die, scopes->items, scopes->count, sizeof *scopes->items,
                                           compare_places)
                                 : NULL;
    return found ? *found : NULL;
}

static void free_unit(void *scopes)
{
    rc_vec_free(scopes, free);
    free(scopes);
}

void rc_scopes_free(rc_map *units)
{
    rc_map_free(units, free_unit);
}
