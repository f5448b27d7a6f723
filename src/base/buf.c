#include "base/buf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool sm_buf_add(sm_buf *buf, const void *bytes, size_t length)
{
    if (buf->state == SM_BUF_OK && length > buf->ceiling - buf->length)
        buf->state = SM_BUF_FULL;
    if (buf->state != SM_BUF_OK)
        return false;

    const size_t needed = buf->length + length + 1;
    if (!buf->bytes || needed > buf->capacity) {
        const size_t capacity = needed > 2 * buf->capacity ? needed : 2 * buf->capacity;
        char *grown = realloc(buf->bytes, capacity);
        if (!grown) {
            buf->state = SM_BUF_NO_MEMORY;
            return false;
        }
        buf->bytes = grown;
        buf->capacity = capacity;
    }
    if (length > 0)
        memcpy(buf->bytes + buf->length, bytes, length);
    buf->length += length;
    buf->bytes[buf->length] = '\0';
    return true;
}

const char *sm_buf_text(const sm_buf *buf)
{
    return buf->bytes ? buf->bytes : "";
}

void sm_buf_free(sm_buf *buf)
{
    free(buf->bytes);
    *buf = SM_BUF(buf->ceiling);
}

int sm_buf_add_file(sm_buf *buf, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char chunk[4096];
    ssize_t got;

    if (fd < 0)
        return errno;
    while ((got = read(fd, chunk, sizeof chunk)) > 0 && sm_buf_add(buf, chunk, (size_t)got))
        continue;

    int number = got < 0 ? errno : 0;
    if (got > 0)
        number = buf->state == SM_BUF_FULL ? EFBIG : ENOMEM;
    close(fd);
    return number;
}
