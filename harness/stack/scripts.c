#include "stack/scripts.h"

#include "base/processes.h"
#include "scenario/names.h"

/* The hooks leave out their own runtime's frames, since only they know where it is installed. */
const rc_folding rc_script_foldings[] = {
    /* HTTP in Python */
    {"urllib3/*", NULL},
    {"requests/*", NULL},
    {"requests_unixsocket/*", NULL},
    {"httpx/*", NULL},
    {"httpcore/*", NULL},
    {"aiohttp/*", NULL},
    {"aiohappyeyeballs/*", NULL},
    {"websocket/*", NULL},
    {"websockets/*", NULL},
    {"gql/*", NULL},
    /* Its clients of the engine. docker/models stays: `containers.run` can leak by itself. */
    {"docker/api/*", NULL},
    {"docker/utils/*", NULL},
    {"docker/transport/*", NULL},
    {"aiodocker/docker.py", "Docker._*"},
    {"aiodocker/utils.py", NULL},
    {"podman/api/*", NULL},
    {"python_on_whales/utils.py", NULL},
    /* What only passes a call on */
    {"anyio/*", NULL},
    {"trio/*", NULL},
    {"nest_asyncio.py", NULL},
    {"wrapt/*", NULL},
    {"tenacity/*", NULL},
    {"click/*", NULL},
    {"typer/*", NULL},
    {"pluggy/*", NULL},
    {"_pytest/*", NULL},
    {"pytest/*", NULL},
    {"pytest_asyncio/*", NULL},
    {"xdist/*", NULL},
    {"execnet/*", NULL},
    {"coverage/*", NULL},
    {"*pytest", "<module>"},
    {0},
};

rc_answer rc_read_interpreter(rc_stack_builder *out, const rc_question *question)
{
    if (!rc_glob("python*", question->executable) && !rc_glob("pypy*", question->executable))
        return RC_ANSWER_NOT_MINE;
    out->stack->lack = RC_STACK_LACK_PYTHON_UNSEEN;
    return RC_ANSWER_GIVEN;
}
