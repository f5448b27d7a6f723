#include "stack/libdw.h"

#include <dlfcn.h>
#include <string.h>

rc_libdw rc_dw;

static bool bind_function(void *handle, void *slot, const char *name)
{
    void *function = dlsym(handle, name);
    memcpy(slot, &function, sizeof function);
    return function != NULL;
}

bool rc_libdw_load(void)
{
    static bool tried;
    static bool loaded;
    if (tried)
        return loaded;
    tried = true;
    void *handle = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
    loaded = handle != NULL;
#define X(name) loaded = loaded && bind_function(handle, (void *)&rc_dw.name, #name);
    RC_LIBDW_FUNCTIONS(X)
#undef X
    return loaded;
}
