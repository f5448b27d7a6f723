#include "backend/devices.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

typedef struct device {
    char text[PATH_MAX]; /* cut up at its colons */
    const char *outside;
    const char *inside;
    const char *access;
} device;

static bool is_access(const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        if (strchr(letter + 1, *letter))
            return false;
    }
    return sm_text_is_made_of(text, "rwm");
}

static bool parse(device *self, const char *text)
{
    const bool fits = sm_format(self->text, sizeof self->text, "%s", text);
    char *rest = self->text;

    self->outside = strsep(&rest, ":");
    self->inside = rest && rest[0] == '/' ? strsep(&rest, ":") : self->outside;
    self->access = rest ? rest : "rwm";
    return fits && text[0] == '/' && self->outside[1] && self->inside[1] && is_access(self->access);
}

bool sm_is_device(const char *text)
{
    device parsed;

    return sm_text_is_printable(text) && parse(&parsed, text);
}

void sm_devices_add(sm_json *json, cJSON *host, const char *const *devices)
{
    cJSON *list = devices && *devices ? sm_json_add_array(json, host, "Devices") : NULL;

    for (; list && *devices; devices++) {
        cJSON *entry = sm_json_add_object(json, list, NULL);
        device parsed;

        parse(&parsed, *devices);
        sm_json_add_string(json, entry, "PathOnHost", parsed.outside);
        sm_json_add_string(json, entry, "PathInContainer", parsed.inside);
        sm_json_add_string(json, entry, "CgroupPermissions", parsed.access);
    }
}
