/* Starts a fake with the installed reapcheck library. Nothing calls it, so nothing is tested. */
#include <stdio.h>
#include <string.h>

#include <reapcheck/reapcheck.h>

int main(void)
{
    reapcheck *fake;

    if (reapcheck_start(&fake, NULL, NULL) != 0)
        return 2;
    reapcheck_result *result = reapcheck_judge(fake);
    const int differs = strcmp(reapcheck_result_verdict(result), "unreached");
    puts(reapcheck_result_verdict(result));
    reapcheck_result_free(result);
    reapcheck_stop(fake);
    return differs != 0;
}
