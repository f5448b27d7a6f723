#include "result/folding.h"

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
    {"docker/errors.py", NULL},
    {"docker/utils/*", NULL},
    {"docker/transport/*", NULL},
    {"aiodocker/docker.py", "Docker._*"},
    {"aiodocker/utils.py", NULL},
    {"podman/api/*", NULL},
    {"python_on_whales/utils.py", NULL},
    /* What only passes a call on */
    {"anyio/*", NULL},
    {"trio/*", NULL},
    {"uvloop/*", NULL},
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
    /* Node */
    {"docker-modem/*", NULL},
    {"undici/*", NULL},
    {"axios/*", NULL},
    {"follow-redirects/*", NULL},
    {"node-fetch/*", NULL},
    {"got/*", NULL},
    {"execa/*", NULL},
    {"cross-spawn/*", NULL},
    {"tslib/*", NULL},
    {"mocha/*", NULL},
    {"jest-*", NULL},
    {"@jest/*", NULL},
    {"vitest/*", NULL},
    {"@vitest/*", NULL},
    {"vite-node/*", NULL},
    {0},
};

bool rc_frame_is_folded(const rc_frame *frame, const rc_folding *foldings)
{
    for (const rc_folding *each = foldings; each && (each->module || each->function); each++) {
        if ((!each->module || rc_glob(each->module, frame->module)) &&
            (!each->function || rc_glob(each->function, frame->function)))
            return true;
    }
    return false;
}
