/* The text of each frame's line. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "stack/frames.h"

#define LARGEST_FILE (8 * RC_MIB)
/* A longer line is left out whole: cutting it could cut a secret, which no mask would then fit. */
#define LONGEST_LINE 1000

static const char *text_of(rc_map *texts, const char *file)
{
    char *text = rc_map_get(texts, file);
    if (text)
        return text;
    struct stat status;
    rc_error ignored;
    rc_buf read = RC_BUF(LARGEST_FILE);
    if (file[0] != '/' || stat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        !rc_file_read(&read, file, &ignored))
        rc_buf_clear(&read);
    text = rc_buf_take(&read);
    rc_map_put(texts, file, text);
    return text;
}

char *rc_source_line(rc_map *texts, const char *file, unsigned line)
{
    const char *text = text_of(texts, file);
    for (unsigned at = 1; at < line && *text; at++) {
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    text += strspn(text, " \t");
    size_t length = strcspn(text, "\n");
    while (length > 0 && strchr(" \t\r", text[length - 1]))
        length--;
    return line > 0 && length > 0 && length <= LONGEST_LINE ? rc_utf8_copy(text, length) : NULL;
}

void rc_stacks_read_sources(const rc_vec *stacks)
{
    rc_map texts = {0};
    RC_EACH (i, const rc_stack *, stack, stacks) {
        RC_EACH (j, rc_frame *, frame, &stack->frames) {
            if (!frame->source)
                frame->source = rc_source_line(&texts, frame->file, frame->line);
        }
    }
    rc_map_free(&texts, free);
}
