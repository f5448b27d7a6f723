/* The replay command. A secret in it becomes a shell variable with a harmless default, so that the
 * command runs as it stands, and runs exactly as before once the variable is set. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "report/internal.h"

typedef struct line {
    rc_buf out;
    const rc_masker *masker;
    rc_map numbers; /* of each secret so far, from 1 */
} line;

static void put_variable(line *self, const char *start, size_t length)
{
    char *secret = rc_strndup(start, length);
    size_t *number = rc_map_get(&self->numbers, secret);
    if (!number) {
        number = rc_alloc(sizeof *number);
        rc_map_put(&self->numbers, secret, number);
        *number = self->numbers.count;
    }
    rc_buf_printf(&self->out, "\"${REDACTED_%zu:-redacted%zu}\"", *number, *number);
    free(secret);
}

static void put_word(line *self, const char *word)
{
    const char *rest = word;
    size_t length;
    rc_buf_puts(&self->out, " ");
    for (const char *secret; (secret = rc_masker_find(self->masker, word, rest, &length));) {
        char *before = rc_strndup(rest, (size_t)(secret - rest));
        if (*before)
            rc_put_shell_word(&self->out, before);
        free(before);
        put_variable(self, secret, length);
        rest = secret + length;
    }
    if (*rest || rest == word)
        rc_put_shell_word(&self->out, rest);
}

void rc_add_replay(cJSON *run, const rc_replay *replay, const rc_masker *masker)
{
    if (!replay->options)
        return;
    line self = {.out = RC_BUF(SIZE_MAX / 2), .masker = masker};
    if (replay->then) {
        rc_buf_puts(&self.out, " --then");
        put_word(&self, replay->then);
    }
    rc_buf_puts(&self.out, replay->argv.count ? " --" : "");
    RC_EACH (i, const char *, word, &replay->argv)
        put_word(&self, word);
    char *command = rc_format("%s%s", replay->options, rc_buf_text(&self.out));
    rc_json_add_text(run, "replay", command);
    if (self.out.length > 0)
        rc_json_add_text(run, "replay_program", self.out.data + 1);
    if (self.numbers.count > 0)
        cJSON_AddNumberToObject(run, "replay_secrets", (double)self.numbers.count);
    free(command);
    rc_map_free(&self.numbers, free);
    rc_buf_free(&self.out);
}

void rc_put_replay_secrets(rc_buf *out, const cJSON *run)
{
    const int count = rc_json_int(run, "replay_secrets", 0);
    if (count == 1)
        rc_buf_puts(out, "    A secret in it is " RC_MASK ". Set REDACTED_1 to put it back.\n");
    else if (count > 1)
        rc_buf_printf(out,
                      "    %d secrets in it are " RC_MASK
                      ". Set REDACTED_1 to REDACTED_%d to put them back.\n",
                      count, count);
}
