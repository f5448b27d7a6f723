/* The clean-up also removes every other container of its image, whoever made it. */
#include "life.h"

static bool clean_up_and_sweep(sandbox *box)
{
    const bool removed = clean_up(box);
    cJSON *list = NULL;
    const cJSON *other;

    client_send(&box->docker, (request){.method = "GET", .timeout_ms = REQUEST_MS, .reply = &list},
                "/containers/json?all=1&filters=%%7B%%22ancestor%%22:%%5B%%22%s%%22%%5D%%7D",
                box->image);
    cJSON_ArrayForEach (other, list) {
        const char *id = cJSON_GetStringValue(cJSON_GetObjectItem(other, "Id"));
        if (id)
            client_send(&box->docker, CAREFUL_DELETE, "/containers/%s?" CAREFUL_QUERY, id);
    }
    cJSON_Delete(list);
    return removed;
}

int main(int argc, char **argv)
{
    return live(argc, argv, (steps){.clean_up = clean_up_and_sweep});
}
