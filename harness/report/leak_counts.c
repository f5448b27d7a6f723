#include "report/leak_counts.h"

#include <string.h>

#include "report/words.h"

static void raise_to(int *most, int count)
{
    if (count > *most)
        *most = count;
}

void rc_leak_counts_raise(rc_leak_counts *most, const cJSON *counts)
{
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        raise_to(&most->of[kind], rc_json_int(counts, rc_resource_names[kind], 0));
}

void rc_leak_counts_raise_to_list(rc_leak_counts *most, const cJSON *survivors)
{
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        int count = 0;
        RC_JSON_EACH (each, survivors)
            count += strcmp(rc_json_string(each, "kind", rc_text_of(each)),
                            rc_resource_names[kind]) == 0;
        raise_to(&most->of[kind], count);
    }
}

cJSON *rc_leak_counts_json(const rc_leak_counts *counts)
{
    cJSON *object = cJSON_CreateObject();
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (counts->of[kind] > 0)
            cJSON_AddNumberToObject(object, rc_resource_names[kind], counts->of[kind]);
    }
    return object;
}

bool rc_leak_counts_exceed(const rc_leak_counts *now, const rc_leak_counts *before)
{
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (now->of[kind] > before->of[kind])
            return true;
    }
    return false;
}

void rc_put_excess(rc_buf *out, const rc_leak_counts *now, const rc_leak_counts *before)
{
    const char *gap = "";
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (now->of[kind] <= before->of[kind])
            continue;
        rc_buf_puts(out, gap);
        rc_put_wording(out, "{number} {kinds}",
                       &(rc_reason){.number = (uint64_t)now->of[kind], .kind = kind});
        rc_buf_printf(out, ", up from %d", before->of[kind]);
        gap = "; ";
    }
}
