#include "session/kept_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

typedef struct sm_kept_block {
    struct sm_kept_block *next;
    max_align_t bytes[];
} sm_kept_block;

/* NULL for NULL, and when memory runs out. */
static void *keep(sm_kept_options *self, const void *items, size_t count, size_t size)
{
    if (!items)
        return NULL;

    sm_kept_block *block =
        count < PTRDIFF_MAX / 2 / size ? malloc(sizeof *block + count * size) : NULL;
    if (!block) {
        self->failed = true;
        return NULL;
    }
    block->next = self->blocks;
    self->blocks = block;
    return memcpy(block->bytes, items, count * size);
}

static void keep_text(sm_kept_options *self, const char **text)
{
    *text = keep(self, *text, *text ? strlen(*text) + 1 : 0, 1);
}

static void keep_list(sm_kept_options *self, const char *const **list)
{
    size_t count = 0;

    while (*list && (*list)[count])
        count++;

    const char **copy = keep(self, *list, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        keep_text(self, &copy[i]);
    *list = copy;
}

sandman_code sm_kept_options_copy(sm_kept_options *kept, const sandman_session_options *options,
                                  sandman_error *error)
{
    sandman_session_options *copy = &kept->options;

    *kept = (sm_kept_options){.options = *options};
    keep_text(kept, &copy->backend);
    keep_text(kept, &copy->image);
    keep_text(kept, &copy->network);
    keep_text(kept, &copy->pass_through_upstream);
    keep_list(kept, &copy->command);
    keep_list(kept, &copy->environment);
    keep_list(kept, &copy->labels);
    keep_list(kept, &copy->capabilities);
    keep_list(kept, &copy->extra_hosts);
    keep_list(kept, &copy->devices);

    sandman_source *sources = keep(kept, copy->sources, copy->source_count, sizeof *sources);
    for (size_t i = 0; sources && i < copy->source_count; i++) {
        keep_text(kept, &sources[i].path);
        keep_text(kept, &sources[i].name);
    }
    copy->sources = sources;

    sandman_file *files = keep(kept, copy->files, copy->file_count, sizeof *files);
    for (size_t i = 0; files && i < copy->file_count; i++) {
        keep_text(kept, &files[i].path);
        files[i].bytes = keep(kept, files[i].bytes, files[i].length, 1);
    }
    copy->files = files;
    return kept->failed ? sm_fail_memory(error) : error->code;
}

void sm_kept_options_free(sm_kept_options *kept)
{
    while (kept->blocks) {
        sm_kept_block *block = kept->blocks;
        kept->blocks = block->next;
        free(block);
    }
}
