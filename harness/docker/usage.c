/* What takes up the engine's disk. Only images have a size. */
#include "docker/engine.h"

typedef struct usage {
    rc_buf items;
    int total;
    int active;
} usage;

static usage images_of(const dk_engine *engine)
{
    usage self = {.items = DK_TEXT};
    dk_put(&self.items, "[");
    RC_LIST_EACH (const dk_image, image, &engine->images.list, link) {
        dk_image_put_summary(&self.items, &engine->images, image, NULL);
        self.total++;
        self.active += image->user_count > 0;
    }
    return self;
}

static usage containers_of(const dk_engine *engine, const rc_call *call)
{
    usage self = {.items = DK_TEXT};
    dk_put(&self.items, "[");
    RC_LIST_EACH (const dk_container, container, &engine->containers.list, link) {
        if (container->hidden)
            continue;
        dk_container_put_summary(&self.items, container, call);
        self.total++;
        self.active += dk_container_live(container);
    }
    return self;
}

static usage volumes_of(const dk_engine *engine)
{
    usage self = {.items = DK_TEXT};
    dk_put(&self.items, "[");
    RC_LIST_EACH (const dk_volume, volume, &engine->volumes.list, link) {
        int users = 0;
        RC_LIST_EACH (const dk_user, user, &volume->users, link)
            users++;
        dk_put(&self.items,
               "%,{'Name':%q,'Driver':'local','Labels':%j,'Mountpoint':'" DK_VOLUME_PATH
               "','Options':%j,'Scope':'local','UsageData':{'Size':0,'RefCount':%d}}",
               volume->name, volume->labels, volume->name, volume->options, users);
        self.total++;
        self.active += users > 0;
    }
    return self;
}

void dk_serve_df(dk_engine *engine, rc_call *call)
{
    static const char *const names[] = {"Image", "Container", "Volume"};
    usage parts[] = {images_of(engine), containers_of(engine, call), volumes_of(engine)};
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'LayersSize':%l,'BuildCache':[]", (int64_t)parts[0].total * DK_IMAGE_SIZE);
    for (size_t i = 0; i < RC_COUNT(parts); i++) {
        usage *part = &parts[i];
        const int64_t each = i == 0 ? DK_IMAGE_SIZE : 0;
        dk_put(&out, ",'%ss':%s]", names[i], part->items.data);
        if (dk_behaves(&engine->core, call, DK_DF_HAS_TOTALS))
            dk_put(&out,
                   ",'%sUsage':{'TotalCount':%d,'ActiveCount':%d,'TotalSize':%l,'Reclaimable':%l,"
                   "'Items':%s]}",
                   names[i], part->total, part->active, each * part->total,
                   each * (part->total - part->active), part->items.data);
        rc_buf_free(&part->items);
    }
    dk_put(&out, "}");
    dk_send(call, 200, &out);
}
