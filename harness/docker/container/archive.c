/* The calls on a container's files: stat, download and upload. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "docker/common/spool.h"
#include "docker/container/internal.h"

#define FILES_MAX 200000
/* Go's bits for a file's type. */
#define GO_FOLDER (INT64_C(1) << 31)
#define GO_LINK (INT64_C(1) << 27)

typedef struct upload {
    dk_containers *store;
    rc_call *call;
    dk_id container_id;
    dk_container *container; /* set once the body is complete */
    char *folder;
} upload;

static void put_base64(rc_buf *out, const rc_buf *in)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < in->length; at += 3) {
        unsigned group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < in->length ? (unsigned char)in->data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            rc_buf_add(out, at + i <= in->length ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
}

/* The file that the call's path names, described in a header of the reply. Or refuses. */
static const dk_file *describe(dk_container *container, rc_call *call)
{
    const char *path = dk_param(call, "path");
    char *clean = rc_path_clean(path);
    const dk_file *file = *path ? dk_files_find(container, clean) : NULL;
    if (!file && *path)
        dk_guess_path(container, call, clean);
    free(clean);
    if (!file) {
        dk_refuse(call, *path ? 404 : 400, "Could not find the file %s in container %s", path,
                  rc_call_target(call));
        return NULL;
    }
    int64_t type = S_ISDIR(file->mode) ? GO_FOLDER : 0;
    if (S_ISLNK(file->mode))
        type = GO_LINK;
    const char *name = file->path[1] ? strrchr(file->path, '/') + 1 : "/";
    if (rc_ends_with(path, "/."))
        name = ".";
    const bool datable = file->modified > 0 && file->modified < INT64_MAX / DK_SECOND;
    rc_buf json = DK_TEXT;
    rc_buf header = DK_TEXT;
    dk_put(&json, "{'name':%q,'size':%l,'mode':%l,'mtime':%t,'linkTarget':%q}", name, file->size,
           type | (file->mode & 0777), datable ? file->modified * DK_SECOND : 1, file->target);
    put_base64(&header, &json);
    rc_call_header(call, "X-Docker-Container-Path-Stat", rc_buf_text(&header));
    rc_buf_free(&header);
    rc_buf_free(&json);
    return file;
}

void dk_serve_stat(dk_container *container, rc_call *call)
{
    if (describe(container, call))
        dk_send_empty(call, 200);
}

void dk_serve_download(dk_container *container, rc_call *call)
{
    const dk_file *top = describe(container, call);
    if (!top)
        return;
    rc_vec files = {0};
    RC_EACH (i, dk_file *, file, &container->files) {
        if (rc_path_within(file->path, top->path))
            rc_vec_push(&files, file);
    }
    /* "folder/." asks for what is in the folder. */
    const bool inside = !top->path[1] || rc_ends_with(dk_param(call, "path"), "/.");
    if (dk_send_tar(container->core, call, &files, top->path[1] ? strlen(top->path) : 0,
                    inside ? "." : strrchr(top->path, '/') + 1))
        dk_container_event(container, "archive-path", NULL);
    rc_vec_free(&files, NULL);
}

static void upload_free(void *arg)
{
    free(((upload *)arg)->folder);
    free(arg);
}

static char *path_in(const upload *self, const char *name)
{
    char *joined = rc_format("%s/%s", self->folder, name);
    char *path = rc_path_clean(joined);
    free(joined);
    return path;
}

/* A hard link becomes a copy. */
static void copy_linked(const upload *self, dk_file *file)
{
    char *path = path_in(self, file->target);
    const dk_file *original = dk_files_find(self->container, path);
    free(path);
    free(file->target);
    free(file->content);
    file->target = file->content = NULL;
    file->size = original ? original->size : 0;
    if (original && original->content &&
        self->store->file_bytes + (size_t)file->size <= DK_FILE_BYTES_MAX)
        file->content = rc_strndup(original->content, (size_t)file->size);
}

static bool on_file(void *arg, dk_file *file, rc_error *error)
{
    const upload *self = arg;
    char *path = path_in(self, file->path);
    free(file->path);
    file->path = path;
    const dk_file *old = dk_files_find(self->container, path);
    if (!rc_path_within(path, self->folder))
        return rc_fail(error, "\"%s\" is outside of \"%s\"", path, self->folder);
    if (old && S_ISDIR(old->mode) != S_ISDIR(file->mode) &&
        (!path[1] || dk_param_flag(self->call, "noOverwriteDirNonDir")))
        return rc_fail(error, "cannot overwrite \"%s\" with a file of another type", path);
    if (self->container->files.count >= FILES_MAX)
        return rc_fail(error, "a container can hold %d files", FILES_MAX);
    if (file->target && !S_ISLNK(file->mode))
        copy_linked(self, file);
    dk_files_put(self->container, file);
    return true;
}

static void on_archive(void *arg, rc_call *call, int fd)
{
    upload *self = arg;
    dk_containers *containers = self->store;
    const size_t used =
        containers->file_bytes < DK_FILE_BYTES_MAX ? containers->file_bytes : DK_FILE_BYTES_MAX;
    rc_error error;
    self->container = dk_container_find(containers, call, self->container_id);
    if (!self->container)
        return;
    dk_container_touch(self->container, call, "written into");
    if (dk_tar_read(fd, DK_FILE_BYTES_MAX - used, on_file, self, &error)) {
        dk_container_event(self->container, "extract-to-dir", NULL);
        dk_send_empty(call, 200);
    } else {
        dk_refuse(call, 500, "Error processing tar file: %s", error.text);
    }
}

static bool check_writable(dk_container *container, rc_call *call, const char *folder)
{
    const dk_file *file = dk_files_find(container, folder);
    if (file && S_ISREG(file->mode))
        return dk_refuse(call, dk_bad_request(container->core),
                         "extraction point is not a directory");
    const dk_mount *nearest = NULL;
    RC_EACH (i, const dk_mount *, mount, &container->mounts) {
        if (rc_path_within(folder, mount->target) &&
            (!nearest || strlen(mount->target) > strlen(nearest->target)))
            nearest = mount;
    }
    const bool read_only =
        nearest ? nearest->read_only : dk_flag(container->host_config, "ReadonlyRootfs");
    return !read_only || dk_refuse(call, dk_bad_request(container->core), "%s is marked read-only",
                                   nearest ? "mounted volume" : "container rootfs");
}

void dk_serve_upload(dk_container *container, rc_call *call)
{
    const char *path = dk_param(call, "path");
    upload *self = rc_alloc(sizeof *self);
    *self = (upload){.store = container->store, .call = call, .folder = rc_path_clean(path)};
    memcpy(self->container_id, container->id, sizeof container->id);
    const bool good =
        *path && strlen(self->folder) <= DK_PATH_MAX
            ? check_writable(container, call, self->folder)
            : dk_refuse(call, 400, "bad parameter: path cannot be empty or that long");
    if (good)
        dk_spool(container->core, call, on_archive, self, upload_free);
    else
        upload_free(self);
}
