/* How sandman reports failure. Include <sandman/sandman.h> rather than this file. */
#ifndef SANDMAN_ERROR_H
#define SANDMAN_ERROR_H

#define SANDMAN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* X(SYMBOL, name). Names and order are stable; new codes go at the end. */
#define SANDMAN_CODES(X)                                                                           \
    X(OK, "ok")                                                                                    \
    X(E_INVALID, "invalid")             /* a bad argument or option; nothing was created */        \
    X(E_NO_MEMORY, "no-memory")         /* an allocation failed */                                 \
    X(E_SYSTEM, "system")               /* the host refused a descriptor, thread or process */     \
    X(E_CANCELLED, "cancelled")         /* the token fired, or a clean-up overtook the call */     \
    X(E_TIMEOUT, "timeout")             /* the command outlived its time-out */                    \
    X(E_ENGINE, "engine")               /* no engine, or its version or listing is unusable */     \
    X(E_IMAGE, "image")                 /* the image is absent and could not be pulled */          \
    X(E_CREATE, "create")               /* the container could not be created */                   \
    X(E_UPLOAD, "upload")               /* the extra files could not be copied in */               \
    X(E_START, "start")                 /* the container could not be started */                   \
    X(E_EXITED, "exited")               /* the container stopped, or went, by itself */            \
    X(E_PORT, "port")                   /* Caido's address could not be resolved */                \
    X(E_LOGIN, "login")                 /* every guest login failed */                             \
    X(E_HEALTH, "health")               /* Caido never reported ready to the host */               \
    X(E_PROJECT, "project")             /* the project could not be created or selected */         \
    X(E_EXEC, "exec")                   /* the command could not be run, or its stream broke */    \
    X(E_STILL_RUNNING, "still-running") /* a command that was given up could not be stopped */     \
    X(E_SURVIVED, "survived")           /* a container could not be removed */                     \
    X(E_CLOSED, "closed")               /* the session or the manager was already torn down */     \
    X(E_PASS_THROUGH, "pass-through")   /* Caido failed, and a plain proxy has taken its place */

typedef enum sandman_code {
#define SANDMAN_CODE_SYMBOL(symbol, name) SANDMAN_##symbol,
    SANDMAN_CODES(SANDMAN_CODE_SYMBOL)
#undef SANDMAN_CODE_SYMBOL
} sandman_code;

#define SANDMAN_MESSAGE_SIZE 512

/* Owned by the caller; holds no pointers. Every function that takes one accepts NULL, resets it on
 * entry, and returns its `code`. Messages are one line, free of control characters. */
typedef struct sandman_error {
    /* The first thing that went wrong. Nothing that happens later replaces it. */
    sandman_code code;
    char message[SANDMAN_MESSAGE_SIZE];
    /* Set when tidying up after that failure failed too: SANDMAN_E_SURVIVED, naming the container,
     * or SANDMAN_E_STILL_RUNNING. */
    sandman_code cleanup_code;
    char cleanup_message[SANDMAN_MESSAGE_SIZE];
} sandman_error;

/* The stable name of a code, such as "login"; "unknown" for any other number. Static storage. */
SANDMAN_API const char *sandman_code_name(sandman_code code);

#ifdef __cplusplus
}
#endif

#endif
