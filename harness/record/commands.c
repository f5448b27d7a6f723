/* The entries for main processes and execs. Each is matched by its command, never by its place in
 * the run, so that it still fits when a fault changes the order of calls. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/writer.h"

/* Of output that the program never asked for. */
#define UNREAD_MAX RC_KIB

enum {
    /* A shorter life counts as none, and a longer one is cut to this unless it was of use. */
    NOTABLE_MS = 1000,
    ROUNDING_MS = 100,
    LONGEST_SHOWN = 60,
};

typedef struct command {
    cJSON *entry;  /* its conditions, with globs for what looks made up */
    cJSON *exact;  /* its arguments with none */
    cJSON *answer; /* its behaviour */
    char *shown;
} command;

static void free_command(void *arg)
{
    command *self = arg;
    cJSON_Delete(self->entry);
    cJSON_Delete(self->exact);
    cJSON_Delete(self->answer);
    free(self->shown);
    free(self);
}

cJSON *rc_main_command(const rc_seen_container *container)
{
    const cJSON *config = rc_json_get(container->inspected, "Config");
    cJSON *argv = cJSON_CreateArray();
    if (!rc_same_at(config, rc_json_get(container->image, "Config"), "Entrypoint")) {
        RC_JSON_EACH (word, rc_json_get(config, "Entrypoint"))
            rc_json_add_text(argv, NULL, cJSON_GetStringValue(word));
    }
    RC_JSON_EACH (word, rc_json_get(config, "Cmd"))
        rc_json_add_text(argv, NULL, cJSON_GetStringValue(word));
    return argv;
}

static cJSON *globs_for(const rc_writer *writer, const cJSON *argv, bool general)
{
    cJSON *globs = cJSON_CreateArray();
    RC_JSON_EACH (word, argv) {
        char *glob = rc_glob_for(writer, word->valuestring, general);
        rc_json_add_text(globs, NULL, strcmp(glob, "...") == 0 ? "\\..." : glob);
        free(glob);
    }
    return globs;
}

/* The longest argument at `text` that another run may give otherwise. */
static size_t echo_at(int *index, const char *text, const cJSON *argv, const cJSON *globs)
{
    size_t longest = 0;
    const cJSON *glob = globs->child;
    int at = 0;
    RC_JSON_EACH (word, argv) {
        const size_t length = strlen(word->valuestring);
        if (length > longest && rc_starts_with(text, word->valuestring) &&
            strchr(glob->valuestring, '*')) {
            longest = length;
            *index = at;
        }
        glob = glob->next;
        at++;
    }
    return longest;
}

static void add_output(rc_writer *writer, const command *self, const char *key, const cJSON *argv,
                       const rc_buf *output, bool tty, bool wanted)
{
    size_t length = wanted || output->length < UNREAD_MAX ? output->length : UNREAD_MAX;
    if (length < output->length || output->overflowed) {
        const char *newline = memrchr(rc_buf_text(output), '\n', length);
        length = newline ? (size_t)(newline + 1 - output->data) : 0;
    }
    if (wanted && output->overflowed)
        rc_writer_remark(writer, "the %s of `%s` is longer than %zu KiB, and was cut", key,
                         self->shown, RC_RECORD_TEXT_MAX / RC_KIB);
    if (!rc_is_text(rc_buf_text(output), length)) {
        if (wanted)
            rc_writer_remark(writer, "the %s of `%s` is binary, and was left out", key,
                             self->shown);
        return;
    }
    rc_buf text = RC_ANY_LENGTH;
    for (size_t at = 0, used; at < length; at += used ? used : 1) {
        int index = 0;
        used = echo_at(&index, output->data + at, argv, rc_json_get(self->entry, "argv"));
        if (used)
            rc_buf_printf(&text, "{{%d}}", index);
        else if (!tty || !rc_starts_with(output->data + at, "\r\n"))
            rc_buf_add(&text, output->data + at, 1);
    }
    if (text.length > 0)
        cJSON_AddItemToObject(self->answer, key, rc_bytes_json(writer, text.data, text.length));
    rc_buf_free(&text);
}

static void add_ending(cJSON *answer, const rc_seen_process *process, bool was_of_use)
{
    const uint64_t ms = process->ended_us > process->started_us
                            ? (process->ended_us - process->started_us) / 1000
                            : 0;
    if (!process->exited) {
        cJSON_AddTrueToObject(answer, "never_ends");
        return;
    }
    if (process->input_ended && process->got_input) {
        cJSON_AddStringToObject(answer, "stdin", "read");
    } else if (was_of_use || ms >= NOTABLE_MS) {
        rc_buf time = RC_BUF(RC_KIB);
        rc_put_duration(&time, was_of_use ? (ms / ROUNDING_MS + 1) * ROUNDING_MS : NOTABLE_MS);
        cJSON_AddStringToObject(answer, "after", time.data);
        rc_buf_free(&time);
    }
    cJSON_AddNumberToObject(answer, "exit", process->exit & 0xff);
}

static char *show(const cJSON *globs)
{
    rc_buf line = RC_ANY_LENGTH;
    RC_JSON_EACH (word, globs)
        rc_buf_printf(&line, "%s%s", word->valuestring, word->next ? " " : "");
    char *shown = rc_format("%.*s%s", LONGEST_SHOWN, rc_buf_text(&line),
                            line.length > LONGEST_SHOWN ? "..." : "");
    rc_buf_free(&line);
    return shown;
}

static command *describe(rc_writer *writer, const rc_seen_container *container,
                         const rc_seen_process *process, const cJSON *argv)
{
    const bool is_main = process == &container->main;
    const bool wanted = !is_main || container->output_read;
    command *self = rc_alloc(sizeof *self);
    *self = (command){rc_entry_for(writer, container, is_main), globs_for(writer, argv, false),
                      cJSON_CreateObject(), NULL};
    cJSON_AddItemToObject(self->entry, "argv", globs_for(writer, argv, true));
    self->shown = show(rc_json_get(self->entry, "argv"));
    if (process->not_found) {
        cJSON_AddTrueToObject(self->answer, "not_found");
        return self;
    }
    add_output(writer, self, "stdout", argv, &process->output[0], process->tty, wanted);
    add_output(writer, self, "stderr", argv, &process->output[1], false, wanted);
    if (process->got_input && self->answer->child)
        rc_writer_remark(writer,
                         "`%s` was given input; its output is replayed at once, whatever "
                         "the input",
                         self->shown);
    add_ending(self->answer, process, is_main && container->execs.count + container->talks.count);
    if (is_main && container->on_term != RC_TERM_UNKNOWN)
        cJSON_AddBoolToObject(self->answer, "ignores_signals",
                              container->on_term == RC_TERM_IGNORED);
    return self;
}

static bool is_general(const cJSON *entry)
{
    RC_JSON_EACH (glob, rc_json_get(entry, "argv")) {
        if (strchr(glob->valuestring, '*'))
            return true;
    }
    return false;
}

static bool has_no_name(const cJSON *entry)
{
    return !rc_json_get(entry, "container");
}

static bool has_no_image(const cJSON *entry)
{
    return !rc_json_get(entry, "image");
}

/* Of the commands that one glob fits, the last gets that glob: it is the answer that a program
 * which polls was waiting for. An earlier one that differs keeps its own arguments. */
static void write_command(rc_writer *writer, cJSON *list, const rc_vec *commands, size_t at)
{
    const command *self = commands->items[at];
    const command *last = self;
    for (size_t i = at + 1; i < commands->count; i++) {
        const command *later = commands->items[i];
        if (!cJSON_Compare(self->entry, later->entry, true))
            continue;
        last = later;
        if (!cJSON_Compare(self->exact, later->exact, true))
            continue;
        if (!rc_same_at(self->answer, later->answer, "exit") ||
            !rc_same_at(self->answer, later->answer, "stdout"))
            rc_writer_remark(writer, "`%s` gave several answers, and only the last is replayed",
                             self->shown);
        return;
    }
    if (last != self && cJSON_Compare(self->answer, last->answer, true))
        return;
    cJSON *entry = cJSON_Duplicate(self->entry, true);
    if (last != self)
        rc_json_set(entry, "argv", cJSON_Duplicate(self->exact, true));
    rc_writer_add(writer, list, NULL, rc_json_merge_patch(entry, self->answer));
}

static void write_commands(rc_writer *writer, cJSON *list, rc_vec *commands)
{
    for (size_t i = 0; i < commands->count; i++)
        write_command(writer, list, commands, i);
    rc_vec_free(commands, free_command);
    rc_move_last(list, has_no_name);
    rc_move_last(list, is_general);
    rc_move_last(list, has_no_image);
}

void rc_write_processes(rc_writer *writer, cJSON *list)
{
    rc_vec commands = {0};
    RC_EACH (i, const rc_seen_container *, container, &writer->recording->containers) {
        cJSON *argv = rc_main_command(container);
        if (container->main.started_us || container->main.not_found)
            rc_vec_push(&commands, describe(writer, container, &container->main, argv));
        cJSON_Delete(argv);
    }
    write_commands(writer, list, &commands);
}

void rc_write_execs(rc_writer *writer, cJSON *list)
{
    rc_vec commands = {0};
    RC_EACH (i, const rc_seen_container *, container, &writer->recording->containers) {
        RC_EACH (j, const rc_seen_process *, exec, &container->execs) {
            if (exec->started_us && exec->argv->child)
                rc_vec_push(&commands, describe(writer, container, exec, exec->argv));
        }
    }
    write_commands(writer, list, &commands);
}
