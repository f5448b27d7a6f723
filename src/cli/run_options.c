#include "cli/run_options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char help[] =
    "Usage: sandman run [OPTION]... [-- COMMAND [ARG]...]\n"
    "Brings a sandbox up, runs COMMAND in it, and removes it on every way out. With no COMMAND,\n"
    "it prints the container's id and Caido's URL, and keeps the sandbox until a signal comes.\n"
    "\n"
    "      --image IMAGE             pulled if absent [" SANDMAN_DEFAULT_IMAGE "]\n"
    "      --scan ID                 the name that 'sandman ps' shows [run-PID]\n"
    "      --source DIR[:NAME][:ro]  bind DIR at /workspace/NAME; .git, .agents and .codex are\n"
    "                                always read-only; may be repeated\n"
    "      --no-caido                no proxy and no login\n"
    "      --pass-through[=HOST:PORT]\n"
    "                                if Caido fails to come up, go on with a plain proxy in its\n"
    "                                place, which hands all traffic to HOST:PORT if that is given\n"
    "      --entrypoint-wait HOW     try: wait up to 60 s for the image's entrypoint to finish,\n"
    "                                then warn and go on; require: fail instead; or skip [try]\n"
    "      --network NAME            join this network, and publish nothing\n"
    "      --device PATH[:PATH][:rwm]\n"
    "                                pass a host device in, such as /dev/net/tun; may be repeated\n"
    "  -e, --env NAME=VALUE          may be repeated\n"
    "      --label KEY=VALUE         may be repeated\n"
    "      --memory SIZE             such as 512m or 2g\n"
    "      --cpus NUMBER\n"
    "      --pids NUMBER\n"
    "  -w, --workdir DIR             where COMMAND runs\n"
    "  -u, --user USER               as whom it runs\n"
    "  -t, --tty                     run it on a terminal, which gets every key, Ctrl-C too\n"
    "      --timeout TIME            end COMMAND after this long, such as 30s or 5m\n"
    "      --defer                   wait for input before bringing anything up; if it ends with\n"
    "                                none, exit 0 without running COMMAND\n"
    "      --no-guardian             after a SIGKILL, leave the sandbox to 'sandman reap'\n"
    "  -q, --quiet                   show no progress\n"
    "  -v, --verbose                 show every request\n"
    "  -h, --help                    show this\n"
    "  -V, --version                 show the version\n"
    "\n"
    "The exit status is COMMAND's; 124 if it timed out; 125 if the sandbox could not be brought\n"
    "up or removed; 2 for bad usage.\n"
    "\n"
    "Example:\n"
    "  sandman run --source ./app:app:ro --timeout 5m -- ls /workspace/app\n";

enum {
    IMAGE = 256,
    SCAN,
    SOURCE,
    NO_CAIDO,
    PASS_THROUGH,
    ENTRYPOINT_WAIT,
    NETWORK,
    DEVICE,
    LABEL,
    MEMORY,
    CPUS,
    PIDS,
    TIMEOUT,
    DEFER,
    NO_GUARDIAN
};

static const struct option known[] = {
    {"image", required_argument, NULL, IMAGE},
    {"scan", required_argument, NULL, SCAN},
    {"source", required_argument, NULL, SOURCE},
    {"no-caido", no_argument, NULL, NO_CAIDO},
    {"pass-through", optional_argument, NULL, PASS_THROUGH},
    {"entrypoint-wait", required_argument, NULL, ENTRYPOINT_WAIT},
    {"network", required_argument, NULL, NETWORK},
    {"device", required_argument, NULL, DEVICE},
    {"env", required_argument, NULL, 'e'},
    {"label", required_argument, NULL, LABEL},
    {"memory", required_argument, NULL, MEMORY},
    {"cpus", required_argument, NULL, CPUS},
    {"pids", required_argument, NULL, PIDS},
    {"workdir", required_argument, NULL, 'w'},
    {"user", required_argument, NULL, 'u'},
    {"tty", no_argument, NULL, 't'},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"defer", no_argument, NULL, DEFER},
    {"no-guardian", no_argument, NULL, NO_GUARDIAN},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

typedef struct unit {
    const char *suffix;
    double factor;
} unit;

static const unit plain[] = {{"", 1}, {0}};
static const unit sizes[] = {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {0}};
static const unit times[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {0}};

/* 0 unless the text is a number with one of the units, and comes to between `least` and `most`. */
static double quantity(const char *text, const unit *units, double least, double most)
{
    char *suffix;
    const double number = strtod(text, &suffix);

    if (suffix != text + strspn(text, "0123456789."))
        return 0;
    for (; units->suffix; units++) {
        const double value = number * units->factor;
        if (strcasecmp(suffix, units->suffix) == 0 && value >= least && value <= most)
            return value;
    }
    return 0;
}

static void parse_source(sandman_source *source, char *text)
{
    char *colon = strrchr(text, ':');

    *source = (sandman_source){.path = text, .flags = SANDMAN_SOURCE_PROTECT_METADATA};
    if (colon && strcmp(colon, ":ro") == 0) {
        source->flags = SANDMAN_SOURCE_READ_ONLY;
        *colon = '\0';
        colon = strrchr(text, ':');
    }
    if (colon) {
        source->name = colon[1] ? colon + 1 : NULL;
        *colon = '\0';
    }
}

static bool parse_entrypoint_wait(sandman_entrypoint_wait *wait, const char *text)
{
    static const char *const words[] = {[SANDMAN_ENTRYPOINT_TRY] = "try",
                                        [SANDMAN_ENTRYPOINT_REQUIRE] = "require",
                                        [SANDMAN_ENTRYPOINT_SKIP] = "skip"};

    for (*wait = 0; *wait <= SANDMAN_ENTRYPOINT_SKIP; ++*wait) {
        if (strcmp(text, words[*wait]) == 0)
            return true;
    }
    return false;
}

/* `word` is the argument that getopt_long() last went past. */
static int apply_option(cli_run_options *options, int key, const char *name, const char *word)
{
    sandman_session_options *session = &options->session;
    bool valid = true;

    switch (key) {
    case IMAGE:
        session->image = optarg;
        break;
    case SCAN:
        options->scan_id = optarg;
        break;
    case SOURCE:
        parse_source(&options->sources[session->source_count++], optarg);
        break;
    case NO_CAIDO:
        session->caido = SANDMAN_CAIDO_NONE;
        break;
    case PASS_THROUGH:
        session->pass_through = true;
        session->pass_through_upstream = optarg;
        break;
    case ENTRYPOINT_WAIT:
        valid = parse_entrypoint_wait(&session->entrypoint_wait, optarg);
        break;
    case NETWORK:
        session->network = optarg;
        break;
    case DEVICE:
        options->devices[options->device_count++] = optarg;
        break;
    case 'e':
        options->environment[options->environment_count++] = optarg;
        break;
    case LABEL:
        options->labels[options->label_count++] = optarg;
        break;
    case MEMORY:
        session->memory_bytes = (uint64_t)quantity(optarg, sizes, 1, 0x1p62);
        valid = session->memory_bytes > 0;
        break;
    case CPUS:
        session->cpus = quantity(optarg, plain, 0, 1e6);
        valid = session->cpus > 0;
        break;
    case PIDS:
        session->pids = (uint64_t)quantity(optarg, plain, 1, 0x1p31);
        valid = session->pids > 0 && !strchr(optarg, '.');
        break;
    case TIMEOUT:
        options->exec.timeout_ms = (uint32_t)quantity(optarg, times, 1, UINT32_MAX);
        valid = options->exec.timeout_ms > 0;
        break;
    case 'w':
        options->exec.directory = optarg;
        if (optarg[0] != '/')
            return cli_usage("run", "--workdir needs an absolute path, not '%s'", optarg);
        break;
    case 'u':
        options->exec.user = optarg;
        break;
    case 't':
        options->exec.terminal = true;
        break;
    case DEFER:
        session->defer = true;
        break;
    case NO_GUARDIAN:
        options->manager.guardian = false;
        break;
    case 'q':
        options->quiet = true;
        break;
    case 'v':
        options->verbose = true;
        break;
    case 'h':
        return cli_print(help);
    case 'V':
        return cli_print_version();
    case ':':
        return cli_usage("run", "%s needs a value", word);
    default:
        if (strncmp(word, "--", 2) != 0)
            return cli_usage("run", "unknown option '-%c'", optopt);
        return cli_usage("run", "unknown option '%s'", word);
    }
    return valid ? CLI_CONTINUE : cli_usage("run", "'%s' is no value for --%s", optarg, name);
}

int cli_run_options_parse(cli_run_options *options, int argc, char **argv)
{
    *options = (cli_run_options){
        .manager = SANDMAN_MANAGER_OPTIONS_INIT,
        .session = SANDMAN_SESSION_OPTIONS_INIT,
        .exec = SANDMAN_EXEC_OPTIONS_INIT,
        .sources = calloc((size_t)argc, sizeof *options->sources),
        .environment = calloc((size_t)argc, sizeof *options->environment),
        .labels = calloc((size_t)argc, sizeof *options->labels),
        .devices = calloc((size_t)argc, sizeof *options->devices),
    };
    if (!options->sources || !options->environment || !options->labels || !options->devices) {
        cli_message("out of memory");
        return EXIT_SANDBOX;
    }
    options->manager.guardian = true;
    options->session.sources = options->sources;
    options->session.environment = options->environment;
    options->session.labels = options->labels;
    options->session.devices = options->devices;
    options->exec.timeout_ms = UINT32_MAX;

    for (int key, index = 0;
         (key = getopt_long(argc, argv, "+:e:w:u:tqvhV", known, &index)) != -1;) {
        const int status = apply_option(options, key, known[index].name, argv[optind - 1]);
        if (status != CLI_CONTINUE)
            return status;
    }
    if (optind < argc)
        options->exec.argv = (const char *const *)argv + optind;
    else if (options->session.defer || options->exec.terminal)
        return cli_usage("run", "%s needs a COMMAND", options->session.defer ? "--defer" : "--tty");
    return CLI_CONTINUE;
}

void cli_run_options_free(cli_run_options *options)
{
    free(options->sources);
    free(options->environment);
    free(options->labels);
    free(options->devices);
}
