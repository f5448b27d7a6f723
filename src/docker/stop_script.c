#include "docker/stop_script.h"

/* Each exec starts a session, and a session never spans two execs, so it is sessions that are
 * sorted into `ours` and `others`. The marker tells where an environment can be read. sudo and file
 * capabilities hide it, and then /proc/PID/stat, which anyone may read, has to do:
 *
 * - A process belongs where its session or its parent does. Process 1 adopts anyone's.
 * - One that is older than the command is not the command's.
 * - One with no parent is the first of an exec. If the command's first is known (it `began`) or has
 *   ended, that is another exec. If not, it is a suspect, and a lone suspect is the command's.
 *
 * What remains is in doubt, and is not killed. */
const char sm_stop_script[] =
    "mark=$1\n"
    "command -v tr >/dev/null || exit 1\n"
    "has() { case \" $1 \" in *\" $2 \"*) return 0;; esac; return 1; }\n"
    "finish() { printf %s \"$began:$ours:$others:$suspects\"; exit $1; }\n"
    "read_stat() {\n"
    "  stat=\n"
    "  while read -r line; do stat=\"$stat $line\"; done <$1/stat\n"
    "  set -- ${stat##*) }\n"
    "  state=$1 parent=$2 session=$4 start=${20}\n"
    "  [ -n \"$start\" ] && [ $state != Z ]\n"
    "}\n"
    "scan() {\n"
    "  table=\n"
    "  for p in /proc/[0-9]*; do\n"
    "    read_stat $p || continue\n"
    "    [ $session = 0 ] && session=${p#/proc/}\n"
    "    table=\"$table ${p#/proc/},$parent,$session,$start\"\n"
    "    has \"1$ours$others\" $session || case $(tr '\\0' ' ' <$p/environ) in\n"
    "      *\"$mark\"*) ours=\"$ours $session\";;\n"
    "      *" SM_MARKER_NAME "=*) others=\"$others $session\";;\n"
    "    esac\n"
    "    [ $parent = 0 ] && has \"$ours\" $session && began=$start\n"
    "  done\n"
    "}\n"
    "place() {\n"
    "  if [ $1 = 1 ] || has \"$doomed$spared\" $1; then return\n"
    "  elif has \"$ours\" $3 || has \"$doomed\" $2; then\n"
    "    doomed=\"$doomed $1\" more=1\n"
    "    has \"$ours\" $3 || ours=\"$ours $3\"\n"
    "  elif has \"1$others\" $3 || has \"$spared\" $2 || [ $4 -lt ${began:-$earliest} ] ||\n"
    "    { [ $2 = 0 ] && [ -n \"$began\" -o \"$SANDMAN_STATE\" = ended ]; }; then\n"
    "    spared=\"$spared $1\" more=1\n"
    "    has \"$others\" $3 || others=\"$others $3\"\n"
    "  else\n"
    "    doubt=1\n"
    "    [ $2 = 0 ] && suspects=\"$suspects $3\"\n"
    "  fi\n"
    "}\n"
    "read_stat /proc/$$ || exit 1\n"
    "earliest=$((start - SANDMAN_AGE))\n"
    "IFS=:; set -- $SANDMAN_NOTES; unset IFS\n"
    "began=$1 ours=$2 others=$3\n"
    "set -- $4\n"
    "[ $# = 1 ] && [ \"$SANDMAN_STATE\" = alive ] && ours=\"$ours $1\"\n"
    "for round in 1 2 3 4 5 6 7 8 9 10; do\n"
    "  scan\n"
    "  doomed= spared= more=1\n"
    "  while [ -n \"$more\" ]; do\n"
    "    more= doubt= suspects=\n"
    "    for row in $table; do IFS=,; set -- $row; unset IFS; place $@; done\n"
    "  done\n"
    "  [ -z \"$doomed$doubt\" ] && finish 0\n"
    "  [ -z \"$doomed\" ] && break\n"
    "  refused=\n"
    "  for pid in $doomed; do kill -9 $pid || [ ! -d /proc/$pid ] || refused=1; done\n"
    "  [ -n \"$refused\" ] && break\n"
    "done\n"
    "finish 77";

_Static_assert(SM_STOP_NEEDS_ROOT == 77, "the script's last word");
