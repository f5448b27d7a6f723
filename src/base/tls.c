/* OpenSSL is not linked: its functions must be those of the copy that libcurl uses. */
#include "base/tls.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

typedef struct openssl {
    const void *(*BIO_s_mem)(void);
    void *(*BIO_new)(const void *method);
    int (*BIO_read)(void *bio, void *bytes, int size);
    void (*SSL_set0_wbio)(void *ssl, void *bio);
    int (*SSL_shutdown)(void *ssl);
} openssl;

static bool find(void *function, void *library, const char *name)
{
    void *address = dlsym(library, name);

    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool find_openssl(openssl *found)
{
    Dl_info curl;
    /* That text lies inside libcurl, whereas a function's address may be that of a stub of ours. */
    void *library = dladdr(curl_easy_strerror(CURLE_OK), &curl)
                        ? dlopen(curl.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;

    if (!library)
        return false;
#define FIND(name) find((void *)&found->name, library, #name)
    const bool complete = FIND(BIO_s_mem) && FIND(BIO_new) && FIND(BIO_read) &&
                          FIND(SSL_set0_wbio) && FIND(SSL_shutdown);
    dlclose(library);
    return complete;
}

size_t sm_tls_close_notify(char record[SM_CLOSE_NOTIFY_SIZE], CURL *easy)
{
    struct curl_tlssessioninfo *session = NULL;
    openssl ssl;

    if (curl_easy_getinfo(easy, CURLINFO_TLS_SSL_PTR, &session) != CURLE_OK || !session ||
        session->backend != CURLSSLBACKEND_OPENSSL || !session->internals || !find_openssl(&ssl))
        return 0;

    /* libcurl's own writer works only inside its calls. The session takes the new one over. */
    void *memory = ssl.BIO_new(ssl.BIO_s_mem());
    if (!memory)
        return 0;
    ssl.SSL_set0_wbio(session->internals, memory);
    ssl.SSL_shutdown(session->internals);

    const int length = ssl.BIO_read(memory, record, SM_CLOSE_NOTIFY_SIZE);
    return length > 0 ? (size_t)length : 0;
}
