#include "stack/dwarf.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "stack/scopes.h"

enum {
    REFERENCES_MAX = 8
};

static bool has_tag(Dwarf_Die *die, int tag)
{
    return rc_dw.dwarf_tag(die) == tag;
}

/* Clang writes no table of address ranges, and then each unit must be asked. */
static bool find_unit(Dwarf_Die *unit, Dwarf *dwarf, Dwarf_Addr address)
{
    if (rc_dw.dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *cu = NULL; rc_dw.dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL) == 0;) {
        if (rc_dw.dwarf_haspc(unit, address) > 0)
            return true;
    }
    return false;
}

static bool follow(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!rc_dw.dwarf_attr(die, name, &attribute) || !rc_dw.dwarf_formref_die(&attribute, &target))
        return false;
    *die = target;
    return true;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
            break;
    }
    return die;
}

/* The name of the type of a Rust method's `self`, or NULL. */
static const char *self_type(Dwarf_Die *function)
{
    Dwarf_Die die;
    int end = rc_dw.dwarf_child(function, &die);
    while (!end && !has_tag(&die, DW_TAG_formal_parameter))
        end = rc_dw.dwarf_siblingof(&die, &die);
    const char *name = end ? NULL : rc_dw.dwarf_diename(&die);
    if (!name || strcmp(name, "self") != 0 || !follow(&die, DW_AT_type))
        return NULL;
    if (has_tag(&die, DW_TAG_pointer_type))
        follow(&die, DW_AT_type);
    return rc_dw.dwarf_diename(&die);
}

/* Compilers number what has no name, and the numbers change when something is added above. */
static void put_scope(rc_buf *out, rc_scope *scope, Dwarf_Die *function)
{
    if (scope->outer)
        put_scope(out, scope->outer, function);
    if (scope->tag == DW_TAG_lexical_block)
        return;
    const char *name = rc_dw.dwarf_diename(&scope->die);
    if (name && rc_starts_with(name, "{impl#"))
        name = self_type(function);
    else if (name ? rc_starts_with(name, "<lambda") : scope->tag != DW_TAG_namespace)
        name = "{lambda}";
    if (!name || (rc_starts_with(name, "operator()") && rc_ends_with(rc_buf_text(out), "{lambda}")))
        return;
    const size_t length = rc_starts_with(name, "operator") ? strlen(name) : strcspn(name, "<#");
    rc_buf_printf(out, "%s%.*s%s", out->length ? "::" : "", (int)length, name,
                  name[length] == '#' ? "}" : "");
}

static char *function_name(rc_map *units, const Dwarf_Die *function)
{
    rc_buf name = RC_BUF(4 * RC_KIB);
    Dwarf_Die declaration = declaration_of(*function);
    rc_scope *scope = rc_scope_of(units, &declaration);
    if (scope)
        put_scope(&name, scope, &declaration);
    return rc_buf_take(&name);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    const bool has = rc_dw.dwarf_formudata(rc_dw.dwarf_attr(die, name, &attribute), &number) == 0;
    return has ? number : 0;
}

static const char *file_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (rc_dw.dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return NULL;
    return rc_dw.dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
}

static const char *folder_of(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    return rc_dw.dwarf_formstring(rc_dw.dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

/* It has some of the largest units, and no frame that is shown. */
static bool is_rust_standard_library(Dwarf_Die *unit)
{
    const char *folder = folder_of(unit);
    return folder &&
           (rc_starts_with(folder, "/rustc/") || rc_starts_with(folder, "/usr/src/rustc"));
}

static rc_place *add_place(rc_vec *places, Dwarf_Die *unit, const char *file, int line)
{
    const char *folder = folder_of(unit);
    const bool joins = file[0] != '/' && folder && !rc_starts_with(file, folder);
    rc_place *place = rc_alloc(sizeof *place);
    place->file = joins ? rc_format("%s/%s", folder, file) : rc_strdup(file);
    place->line = (unsigned)line;
    rc_vec_push(places, place);
    return place;
}

void rc_dwarf_places(rc_vec *places, rc_map *units, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die unit;
    Dwarf *dwarf = rc_dw.dwfl_module_getdwarf(module, &bias);
    if (!dwarf || !find_unit(&unit, dwarf, address - bias) || is_rust_standard_library(&unit))
        return;
    int line = 0;
    Dwarf_Line *row = rc_dw.dwarf_getsrc_die(&unit, address - bias);
    const char *file = row ? rc_dw.dwarf_linesrc(row, NULL, NULL) : NULL;
    if (!file || rc_dw.dwarf_lineno(row, &line) != 0)
        return;

    /* With split debug information, the functions are in a unit of their own. */
    Dwarf_Die split = {0};
    rc_dw.dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    rc_scope *scope = rc_scope_at(units, split.addr ? &split : &unit, address - bias);
    for (; scope && file; scope = scope->outer) {
        if (scope->tag == DW_TAG_lexical_block)
            continue;
        add_place(places, &unit, file, line)->function = function_name(units, &scope->die);
        if (scope->tag == DW_TAG_subprogram)
            return;
        file = file_of_call(&unit, &scope->die);
        line = (int)number_of(&scope->die, DW_AT_call_line);
    }
    const char *symbol = rc_dw.dwfl_module_addrname(module, address);
    if (file)
        add_place(places, &unit, file, line)->function = rc_strdup(symbol ? symbol : "");
}

void rc_place_free(void *place)
{
    rc_place *self = place;
    free(self->file);
    free(self->function);
    free(self);
}
