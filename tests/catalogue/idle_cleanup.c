/* Preloaded into the driver: a sandman whose clean-up does nothing, and says that it worked. */
#include <sandman/sandman.h>

sandman_code sandman_cleanup(sandman_manager *manager, const char *scan_id, sandman_error *error)
{
    (void)manager, (void)scan_id;
    *error = (sandman_error){.code = SANDMAN_OK};
    return SANDMAN_OK;
}
