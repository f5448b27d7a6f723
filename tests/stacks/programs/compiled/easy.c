#include <curl/curl.h>
#include <stdlib.h>

int main(void)
{
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, getenv("REAPCHECK_SOCKET"));
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_URL, "http://docker/containers/create?name=easy");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER,
                     curl_slist_append(NULL, "Content-Type: application/json"));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, "{\"Image\":\"alpine\"}");
    return curl_easy_perform(easy) != CURLE_OK; /* @easy:main */
}
