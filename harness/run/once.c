/* A pool of one run. */
#include "run/run.h"

typedef struct single {
    rc_job job;
    rc_result *result;
} single;

static rc_job next(void *arg)
{
    single *self = arg;
    const rc_job job = self->job;
    self->job.scenario = NULL;
    return job;
}

static void done(void *arg, void *tag, rc_result *result)
{
    (void)tag;
    ((single *)arg)->result = result;
}

rc_result *rc_run_once(rc_pool_end *end, const rc_run_options *options, const rc_job *job,
                       rc_error *error)
{
    single self = {*job, NULL};
    *end = (rc_pool_end){0};
    if (rc_pool_run(end, options, &(rc_work){next, done, NULL, &self}, error) && !end->signal)
        return self.result;
    rc_result_free(self.result);
    return NULL;
}
