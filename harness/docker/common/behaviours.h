/* Everything in which the fake differs from one engine or API version to another. Code asks
 * dk_behaves for a row by name, and compares no versions itself. */
#pragma once

/* X(name, whose version counts, first, last, whether Podman has it, what it is). 41 stands for
 * 1.41, and 99 for no end. DK_ENGINE is Docker's newest version, which says what release it is, and
 * DK_CALL is the one that a client asked for. On Podman neither counts. */
/* clang-format off */
#define DK_BEHAVIOURS(X) \
    X(DK_BAD_REQUEST_IS_500, DK_ENGINE, 0, 41, false, "Some of a client's mistakes get 500, not 400") \
    X(DK_WAIT_HAS_NULL_ERROR, DK_ENGINE, 0, 41, true, "The reply to a wait has a null Error") \
    X(DK_WAIT_CHECKS_CONDITION, DK_ENGINE, 42, 99, true, "A wait for an unknown condition is refused") \
    X(DK_PING_NAMES_BUILDER, DK_ENGINE, 42, 99, true, "A ping has Builder-Version and Swarm headers") \
    X(DK_ANONYMOUS_IS_LABELLED, DK_ENGINE, 42, 99, false, "An anonymous volume gets a label that says so") \
    X(DK_PRUNE_KNOWS_ALL, DK_ENGINE, 42, 99, false, "A volume prune takes the filter 'all'") \
    X(DK_STOP_PRECEDES_DIE, DK_ENGINE, 42, 99, false, "The event 'stop' comes before 'die'") \
    X(DK_NO_SWARM_IS_403, DK_ENGINE, 43, 99, false, "An overlay network is refused with 403, not 500") \
    X(DK_ABSENT_BOUND_IS_404, DK_ENGINE, 43, 99, false, "A list since an absent container gets 404, not 500") \
    X(DK_ONE_SHOT_IS_NAMELESS, DK_ENGINE, 43, 51, false, "One-shot statistics have no name or id") \
    X(DK_NETWORK_NAMES_UNIQUE, DK_ENGINE, 44, 99, true, "A taken name is refused without CheckDuplicate") \
    X(DK_NO_POLICY_IS_NO, DK_ENGINE, 44, 99, true, "An absent restart policy is shown as 'no'") \
    X(DK_NO_RANGES_IS_NULL, DK_ENGINE, 44, 99, false, "A network with no addresses has a null IPAM.Config") \
    X(DK_IPC_REFUSALS_TYPED, DK_ENGINE, 44, 99, false, "A start that cannot share IPC gets 400 or 409, not 500") \
    X(DK_DEFAULT_IS_BRIDGE, DK_ENGINE, 45, 99, true, "The network mode 'default' is shown as 'bridge'") \
    X(DK_ABSENT_OWNER_IS_500, DK_ENGINE, 48, 99, true, "A start in an absent container's network gets 500, not 404") \
    X(DK_BINDS_UNEXPOSED_PORTS, DK_ENGINE, 52, 99, true, "A port is published even if it is not exposed") \
    X(DK_ANONYMOUS_MAY_BE_READ_ONLY, DK_ENGINE, 53, 99, false, "An anonymous volume may be read-only") \
    X(DK_CREATE_TAKES_AUTO_REMOVE, DK_CALL, 25, 99, true, "AutoRemove is the engine's job, not the client's") \
    X(DK_WAIT_TAKES_CONDITION, DK_CALL, 30, 99, true, "A wait reads the parameter 'condition'") \
    X(DK_MOUNTS_IMAGES, DK_CALL, 48, 99, true, "A mount may have the type 'image'") \
    X(DK_PRUNE_TAKES_NAMED, DK_CALL, 0, 41, true, "A volume prune takes named volumes too") \
    X(DK_STOP_TAKES_SIGNAL, DK_CALL, 42, 99, false, "Stop and restart read the parameter 'signal'") \
    X(DK_MULTIPLEXED_TYPE, DK_CALL, 42, 99, false, "A framed stream has a content type of its own") \
    X(DK_CREATE_JOINS_SEVERAL, DK_CALL, 44, 99, true, "A create may name several networks") \
    X(DK_ENDPOINT_HAS_DNS_NAMES, DK_CALL, 44, 99, false, "An endpoint shows DNSNames") \
    X(DK_IMAGES_COUNT_USERS, DK_CALL, 51, 99, true, "The list of images counts their containers") \
    X(DK_EVENTS_HAVE_STATUS, DK_CALL, 0, 51, true, "Events also have status, id and from") \
    X(DK_INSPECT_HAS_BRIDGE, DK_CALL, 0, 51, true, "NetworkSettings repeats the bridge's endpoint") \
    X(DK_DF_HAS_TOTALS, DK_CALL, 52, 99, false, "The disk usage has counts and totals for each kind") \
    X(DK_LIST_HAS_HEALTH, DK_CALL, 52, 99, false, "The list of containers shows Health")

/* X(name, what it is): what the fake does only as Podman. */
#define DK_PODMAN_BEHAVIOURS(X) \
    X(DK_SAYS_PODMAN, "Its version and headers are Podman's") \
    X(DK_SERVES_ANY_VERSION, "No API version is too old or too new") \
    X(DK_REFUSALS_ARE_500, "A refusal gets 500, but for 404 and DK_PODMAN_STATUSES") \
    X(DK_FORCED_DELETE_STOPS, "A forced delete sends the stop signal, and waits out the time-out") \
    X(DK_NO_TIME_NO_SIGNAL, "A stop with a time-out of 0 sends KILL alone") \
    X(DK_STOP_TIDIES_UP, "A stop of one that never ran gets 204, and any stop does AutoRemove at once") \
    X(DK_PAUSED_IS_NOT_RUNNING, "A paused container cannot be stopped, and is listed only with 'all'") \
    X(DK_NO_RUN_NO_CODE, "A failed start leaves the exit code 0, and a wait before any run gives -1") \
    X(DK_BAD_TIMEOUT_IS_400, "A stop whose time-out is no number gets 400") \
    X(DK_START_IGNORES_BODY, "A start may have a body") \
    X(DK_RENAME_MAY_KEEP_NAME, "A container may be renamed to its own name") \
    X(DK_OWNERS_ARE_DEPENDENCIES, "A namespace's owner starts with those in it, and cannot go before them") \
    X(DK_HAS_NO_LINKS, "Links are refused with 400") \
    X(DK_NETWORKS_MUST_EXIST, "A create or connect needs its network, which a start finds again by name") \
    X(DK_ANY_MEMBER_HOLDS_NETWORK, "A container that does not run holds its networks too") \
    X(DK_ID_DELETES_USED_NETWORK, "A delete by id removes a network that is in use") \
    X(DK_ONE_PREDEFINED_NETWORK, "Host and none are no networks, and containers call the bridge 'podman'") \
    X(DK_ANONYMOUS_STAYS_ANONYMOUS, "An anonymous volume goes with a container that mounted it by name") \
    X(DK_MOUNT_DROPS_LABELS, "A volume that a mount makes does not get the mount's labels") \
    X(DK_BIND_NEEDS_NO_SOURCE, "A mount may bind a folder that does not exist") \
    X(DK_VOLUMES_HAVE_OBJECTS, "A volume with no labels or options shows {}, not null") \
    X(DK_ANY_VOLUME_FILTER_FITS, "A list or prune takes the volumes that fit any one filter") \
    X(DK_PRUNE_TAKES_REMOTE, "A volume prune takes volumes with options too") \
    X(DK_PRUNE_GIVES_ARRAY, "An empty prune of networks or images gives [], not null") \
    X(DK_LISTS_OLDEST_FIRST, "Containers are listed oldest first, unless there is a limit") \
    X(DK_PODMAN_FILTERS, "The keys of filters, and the values of some, are Podman's") \
    X(DK_PODMAN_EVENTS, "Events have Podman's actions, and 'stream=0' ends them") \
    X(DK_PODMAN_EXECS, "An exec's exit code is 0 until it ends, and its statuses are Podman's") \
    X(DK_ABSENT_EXEC_IS_127, "An exec of an absent command exits 127; for Docker, worlds promise 126") \
    X(DK_NAMES_HAVE_REGISTRY, "An image's name is shown with its registry") \
    X(DK_IMAGE_TAKES_CONTAINERS, "A forced delete of an image removes its stopped containers") \
    X(DK_BUILD_FAILS_IN_STREAM, "A broken Dockerfile gets 200, and no failure has an exit code") \
    X(DK_STEPS_ARE_HIDDEN, "No call finds or lists a step's container, and it has no volumes")

/* X(call, status): the refusals that Podman answers as Docker does. */
#define DK_PODMAN_STATUSES(X) \
    X(CONTAINER_STOP, 400) X(CONTAINER_RESTART, 400) X(CONTAINER_KILL, 409) X(CONTAINER_WAIT, 400) \
    X(CONTAINER_LOGS, 400) X(CONTAINER_RESIZE, 400) X(CONTAINER_RESIZE, 409) \
    X(CONTAINER_STAT, 400) X(CONTAINER_DOWNLOAD, 400) X(EXEC_CREATE, 409) X(EXEC_START, 409) \
    X(NETWORK_CREATE, 409) X(NETWORK_CONNECT, 403) X(VOLUME_DELETE, 409) X(IMAGE_DELETE, 409) \
    X(IMAGE_BUILD, 400) X(SYSTEM_EVENTS, 400)
/* clang-format on */

typedef enum dk_behaviour {
#define X(name, ...) name,
    DK_BEHAVIOURS(X) DK_PODMAN_BEHAVIOURS(X)
#undef X
} dk_behaviour;
