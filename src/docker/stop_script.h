/* The engine has no call that ends an exec, so a script does that inside the container.
 *
 *     sh -c SCRIPT sandman-stop MARKER
 *
 * MARKER is a variable that only the command was given. The script also reads:
 *
 *     SANDMAN_AGE    hundredths of a second that are at least the command's age
 *     SANDMAN_STATE  "ended"; "alive" if the exec's process ran all through the last pass; or ""
 *     SANDMAN_NOTES  what the last pass printed, since killing destroys the evidence
 *
 * It exits 0 only if it has shown of every process that it is not the command's. */
#pragma once

#define SM_MARKER_NAME "SANDMAN_EXEC"
#define SM_STOP_NOTES_CHARACTERS "0123456789 :"

enum {
    SM_STOP_NEEDS_ROOT = 77 /* its exit code if a process could not be killed, or placed */
};

extern const char sm_stop_script[];
