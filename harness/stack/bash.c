#include "stack/bash.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "stack/journal.h"

#define VARIABLE "REAPCHECK_BASH_STACK="

enum {
    MOST_LINES_BACK = 60
};

/* For a command within a $(...) of several lines, bash gives a line at or after the closing one. */
static void move_to_command(rc_frame *frame, const char *command)
{
    const size_t first = strcspn(command, " \t");
    const size_t second = command[first] == ' ' ? 1 + strcspn(command + first + 1, " \t") : 0;
    char *words = rc_strndup(command, first + second);
    rc_map texts = {0};
    for (unsigned back = 0; *words && back < MOST_LINES_BACK && back < frame->line; back++) {
        char *source = rc_source_line(&texts, frame->file, frame->line - back);
        const bool found = source && *source != '#' && strstr(source, words);
        free(source);
        if (found) {
            frame->line -= back;
            break;
        }
    }
    rc_map_free(&texts, free);
    free(words);
}

bool rc_bash_add_value(rc_stack_builder *out, const rc_process *command, const char *value)
{
    char *words;
    const long shell = strtol(value, &words, 10);
    const char *fields = *words == '\t' ? strchr(words + 1, '\t') : NULL;
    /* Any other process has only inherited it. */
    if (!fields || (shell != command->pid && shell != command->parent))
        return false;
    rc_journal_add_frames(out, fields + 1, NULL);
    if (out->stack->frames.count == 0)
        return false;
    move_to_command(out->stack->frames.items[0], words + 1);
    return true;
}

bool rc_bash_add_stack(rc_stack_builder *out, const rc_process *command)
{
    rc_buf variables = RC_BUF(16 * RC_MIB);
    bool added = false;
    rc_process_put_strings(&variables, command->pid, "environ");
    for (size_t at = 0; at < variables.length && !added; at += strlen(variables.data + at) + 1) {
        added = rc_starts_with(variables.data + at, VARIABLE) &&
                rc_bash_add_value(out, command, variables.data + at + strlen(VARIABLE));
    }
    rc_buf_free(&variables);
    return added;
}
