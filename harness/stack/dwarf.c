#include "stack/dwarf.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum {
    DEPTH_MAX = 128,
    REFERENCES_MAX = 8,
};

/* Entries of the debug information, each inside the one before it. */
typedef struct nesting {
    Dwarf_Die dies[DEPTH_MAX];
    size_t count;
} nesting;

static bool has_tag(Dwarf_Die *die, int tag)
{
    return rc_dw.dwarf_tag(die) == tag;
}

static bool is_function(Dwarf_Die *die)
{
    return has_tag(die, DW_TAG_subprogram) || has_tag(die, DW_TAG_inlined_subroutine);
}

static bool is_named_scope(Dwarf_Die *die)
{
    const int tag = rc_dw.dwarf_tag(die);
    return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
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

/* Adds the entries below the last one that hold the address. A function may be inside entries that
 * do not hold it, such as a namespace, or the function in which a lambda is written. */
static bool descend_to_address(nesting *path, Dwarf_Addr address)
{
    if (path->count == DEPTH_MAX)
        return false;
    Dwarf_Die *die = &path->dies[path->count];
    const size_t depth = path->count + 1;
    for (int end = rc_dw.dwarf_child(die - 1, die); !end; end = rc_dw.dwarf_siblingof(die, die)) {
        const bool is_code = is_function(die) || has_tag(die, DW_TAG_lexical_block);
        if (!is_code && !is_named_scope(die))
            continue;
        path->count = depth;
        if (descend_to_address(path, address) || (is_code && rc_dw.dwarf_haspc(die, address) > 0))
            return true;
    }
    path->count = depth - 1;
    return false;
}

/* From the unit down to an entry. Entries are stored in order, each before its children. */
static void descend_to_die(nesting *path, Dwarf_Die *target)
{
    const Dwarf_Off offset = rc_dw.dwarf_dieoffset(target);
    path->count = rc_dw.dwarf_diecu(target, path->dies, NULL, NULL) ? 1 : 0;
    for (Dwarf_Die *die = path->dies; path->count && path->count < DEPTH_MAX; path->count++) {
        if (rc_dw.dwarf_dieoffset(die) >= offset || rc_dw.dwarf_child(die, die + 1) != 0)
            break;
        die++;
        for (Dwarf_Die next; rc_dw.dwarf_dieoffset(die) < offset &&
                             rc_dw.dwarf_siblingof(die, &next) == 0 &&
                             rc_dw.dwarf_dieoffset(&next) <= offset;)
            *die = next;
    }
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
static void put_scope(rc_buf *out, Dwarf_Die *scope, Dwarf_Die *function)
{
    const char *name = rc_dw.dwarf_diename(scope);
    if (name && rc_starts_with(name, "{impl#"))
        name = self_type(function);
    else if (name ? rc_starts_with(name, "<lambda") : !has_tag(scope, DW_TAG_namespace))
        name = "{lambda}";
    if (!name || (rc_starts_with(name, "operator()") && rc_ends_with(rc_buf_text(out), "{lambda}")))
        return;
    const size_t length = rc_starts_with(name, "operator") ? strlen(name) : strcspn(name, "<#");
    rc_buf_printf(out, "%s%.*s%s", out->length ? "::" : "", (int)length, name,
                  name[length] == '#' ? "}" : "");
}

static char *function_name(const Dwarf_Die *function)
{
    nesting path;
    rc_buf name = RC_BUF(4 * RC_KIB);
    Dwarf_Die declaration = declaration_of(*function);
    descend_to_die(&path, &declaration);
    for (size_t i = 1; i < path.count; i++) {
        if (is_named_scope(&path.dies[i]))
            put_scope(&name, &path.dies[i], &declaration);
    }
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

static rc_place *add_place(rc_vec *places, Dwarf_Die *unit, const char *file, int line)
{
    Dwarf_Attribute attribute;
    const char *folder = rc_dw.dwarf_formstring(rc_dw.dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const bool joins = file[0] != '/' && folder && !rc_starts_with(file, folder);
    rc_place *place = rc_alloc(sizeof *place);
    place->file = joins ? rc_format("%s/%s", folder, file) : rc_strdup(file);
    place->line = (unsigned)line;
    rc_vec_push(places, place);
    return place;
}

void rc_dwarf_places(rc_vec *places, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die unit;
    Dwarf *dwarf = rc_dw.dwfl_module_getdwarf(module, &bias);
    if (!dwarf || !find_unit(&unit, dwarf, address - bias))
        return;
    int line = 0;
    Dwarf_Line *row = rc_dw.dwarf_getsrc_die(&unit, address - bias);
    const char *file = row ? rc_dw.dwarf_linesrc(row, NULL, NULL) : NULL;
    if (!file || rc_dw.dwarf_lineno(row, &line) != 0)
        return;

    /* With split debug information, the functions are in a unit of their own. */
    nesting path = {.count = 1};
    if (rc_dw.dwarf_cu_info(unit.cu, NULL, NULL, NULL, path.dies, NULL, NULL, NULL) != 0 ||
        !path.dies[0].addr)
        path.dies[0] = unit;
    descend_to_address(&path, address - bias);
    for (Dwarf_Die *die = &path.dies[path.count - 1]; file && die > path.dies; die--) {
        if (!is_function(die))
            continue;
        add_place(places, &unit, file, line)->function = function_name(die);
        if (has_tag(die, DW_TAG_subprogram))
            return;
        file = file_of_call(&unit, die);
        line = (int)number_of(die, DW_AT_call_line);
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
