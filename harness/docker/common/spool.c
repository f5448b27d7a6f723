#include "docker/common/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

#define BYTES_MAX ((uint64_t)4096 * RC_MIB)

typedef struct spool {
    rc_link link;
    dk_core *core;
    rc_call *call;
    int fd;
    int write_error;
    uint64_t length;
    dk_spooled done;
    void *arg;
    rc_callback release;
} spool;

bool dk_tar_need(const dk_core *core, rc_call *call)
{
    rc_error error;
    if (dk_tar_load(&error))
        return true;
    rc_ledger_error(core->ledger, "%s", error.text);
    return dk_refuse(call, 500, "%s", error.text);
}

bool dk_send_tar(const dk_core *core, rc_call *call, const rc_vec *files, size_t cut,
                 const char *lead)
{
    RC_EACH (i, const dk_file *, file, files) {
        if (file->size && !file->content) {
            dk_unsupported(call, "downloading more than the first 16 MiB that were uploaded");
            return false;
        }
    }
    if (!dk_tar_need(core, call))
        return false;
    rc_buf out = DK_TEXT;
    if (!dk_tar_write(&out, files, cut, lead)) {
        rc_buf_free(&out);
        return dk_refuse(call, 500, "cannot write the archive");
    }
    rc_call_begin(call, 200, "application/x-tar", RC_CHUNKED);
    dk_stream(call, &out);
    rc_call_end(call);
    return true;
}

static rc_call *spool_free(spool *self)
{
    rc_call *call = self->call;
    rc_list_remove(&self->link);
    if (self->fd >= 0)
        close(self->fd);
    if (self->release)
        self->release(self->arg);
    free(self);
    return call;
}

static void on_body(void *arg, const char *data, size_t length)
{
    spool *self = arg;
    self->length += length;
    if (self->length > BYTES_MAX)
        dk_unsupported(spool_free(self), "an upload of more than 4 GiB");
    else if (!self->write_error && !rc_write_all(self->fd, data, length))
        self->write_error = errno;
}

static void refuse_for_space(const spool *self, int cause)
{
    rc_ledger_error(self->core->ledger, "cannot keep an uploaded archive in a temporary file: %s",
                    strerror(cause));
    dk_refuse(self->call, 500, "cannot keep the archive: %s", strerror(cause));
}

static void on_body_end(void *arg)
{
    spool *self = arg;
    lseek(self->fd, 0, SEEK_SET);
    if (self->write_error)
        refuse_for_space(self, self->write_error);
    else
        self->done(self->arg, self->call, self->fd);
    spool_free(self);
}

static void on_hangup(void *arg)
{
    rc_call_abort(spool_free(arg));
}

void dk_spools_abort(dk_core *core)
{
    for (rc_link *link; (link = rc_list_shift(&core->spools));)
        on_hangup(RC_OWNER(link, spool, link));
}

/* False once it has refused the call. */
static bool open_nameless(spool *self)
{
    const char *folder = getenv("TMPDIR");
    const char *const folders[] = {folder && *folder ? folder : "/tmp", "/tmp"};
    for (size_t i = 0; self->fd < 0 && i < RC_COUNT(folders); i++) {
        char *path = rc_format("%s/reapcheck-upload-XXXXXX", folders[i]);
        self->fd = mkostemp(path, O_CLOEXEC);
        if (self->fd >= 0)
            unlink(path);
        free(path);
    }
    if (self->fd < 0)
        refuse_for_space(self, errno);
    return self->fd >= 0;
}

void dk_spool(dk_core *core, rc_call *call, dk_spooled done, void *arg, rc_callback release)
{
    static const rc_call_events events = {on_body, on_body_end, NULL, on_hangup};
    spool *self = rc_alloc(sizeof *self);
    *self =
        (spool){.core = core, .call = call, .fd = -1, .done = done, .arg = arg, .release = release};
    if (!dk_tar_need(core, call) || !open_nameless(self)) {
        spool_free(self);
        return;
    }
    rc_list_append(&core->spools, &self->link);
    rc_call_watch(call, &events, self);
}
