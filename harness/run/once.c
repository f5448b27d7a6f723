/* A pool of one run. */
#include "run/run.h"

typedef struct single {
    const rc_scenario *scenario;
    rc_result *result;
} single;

static const rc_scenario *next(void *arg, void **tag)
{
    single *self = arg;
    const rc_scenario *scenario = self->scenario;
    *tag = NULL;
    self->scenario = NULL;
    return scenario;
}

static void done(void *arg, void *tag, rc_result *result)
{
    (void)tag;
    ((single *)arg)->result = result;
}

rc_result *rc_run_once(rc_pool_end *end, const rc_run_options *options, const rc_scenario *scenario,
                       rc_error *error)
{
    single self = {scenario, NULL};
    *end = (rc_pool_end){0};
    if (rc_pool_run(end, options, &(rc_work){next, done, NULL, &self}, error) && !end->signal)
        return self.result;
    rc_result_free(self.result);
    return NULL;
}
