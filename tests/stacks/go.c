/* Go's dumps in the forms that the compiler at hand may not give. */
#include <stdlib.h>

#include "base/buf.h"
#include "stack/go_source.h"
#include "support/cmocka_all.h"

#define BUILD "path\texample.org/app/cmd/app\nmod\texample.org/app\t(devel)\t\n"

/* Where a build has the standard library, the program, a library, and Docker's client. */
typedef struct places {
    const char *build;
    const char *standard;
    const char *own;
    const char *library;
    const char *client;
} places;

static void assert_named_alike(places at)
{
    rc_vec goroutines = {0};
    rc_go_layout layout;
    rc_buf names = RC_BUF(RC_KIB);
    char *dump = rc_format(
        "goroutine 7 gp=0xc0 m=nil [select]:\n"
        "net/http.(*Client).Do(...)\n\t%snet/http/client.go:1\n"
        "github.com/moby/moby/client.(*Client).post(0x1)\n\t%srequest.go:2 +0x1\n"
        "example.org/Pool.Run[...]({0x1?, 0x2})\n\t%srun.go:3 +0x1d\n"
        "main.run.(*Box).Start.func3.1()\n\t%sbox/box.go:4 +0x1d\n"
        "main.main.gowrap1()\n\t%scmd/app/main.go:5 +0x1d\n"
        "created by example.org/app/box.Go in goroutine 1\n\t%sbox/go.go:6 +0x2\n"
        "[originating from goroutine 1]:\n"
        "example.org/app/box.Go(...)\n\t%sbox/go.go:7 +0x2\n"
        "main.main(...)\n\t%scmd/app/main.go:8 +0x2\n"
        "runtime.main(...)\n\t%sruntime/proc.go:9 +0x2\n",
        at.standard, at.client, at.library, at.own, at.own, at.own, at.own, at.own, at.standard);
    rc_go_dump_parse(&goroutines, dump);
    assert_int_equal(goroutines.count, 1);
    rc_go_layout_learn(&layout, at.build, &goroutines);
    RC_EACH (i, const rc_go_frame *, frame, &((rc_goroutine *)goroutines.items[0])->frames) {
        char *file;
        const rc_go_origin origin = rc_go_name_file(&file, &layout, frame);
        char *function = rc_go_name_function(frame);
        if (origin != RC_GO_PLUMBING)
            rc_buf_printf(&names, "%s:%u %s%s\n", file, frame->line, function,
                          origin == RC_GO_LIBRARY ? " (library)" : "");
        free(function);
        free(file);
    }
    assert_string_equal(names.data, "example.org/Pool/run.go:3 Run (library)\n"
                                    "box/box.go:4 (*Box).Start.func\n"
                                    "box/go.go:6 Go\n"
                                    "cmd/app/main.go:8 main\n");
    rc_buf_free(&names);
    rc_go_layout_free(&layout);
    rc_vec_free(&goroutines, rc_goroutine_free);
    free(dump);
}

static void names_do_not_depend_on_the_build(void **state)
{
    (void)state;
    const places builds[] = {
        {BUILD, "/usr/lib/go/src/", "/home/me/app/", "/go/pkg/mod/example.org/!pool@v1.2.3/",
         "/go/pkg/mod/github.com/moby/moby/client@v0.3.0/"},
        /* -trimpath */
        {BUILD, "", "example.org/app/", "example.org/Pool@v2.0.0+incompatible/",
         "github.com/moby/moby/client@v0.4.0/"},
        {BUILD, "/go/src/", "/src/", "/src/vendor/example.org/Pool/",
         "/src/vendor/github.com/moby/moby/client/"},
        /* `go install`, with a cache and a toolchain of its own */
        {BUILD, "/cache/golang.org/toolchain@v0.0.1/src/", "/cache/example.org/app@v1.0.0/",
         "/cache/example.org/!pool@v1.2.3/", "/cache/github.com/moby/moby/client@v0.3.0/"},
        /* `go build main.go` */
        {"path\tcommand-line-arguments\ndep\texample.org/Pool\tv1.2.3\th1:a\n"
         "dep\texample.org/app\t(devel)\t\n",
         "/go/src/", "/work/", "/go/pkg/mod/example.org/!pool@v1.2.3/",
         "/go/pkg/mod/github.com/moby/moby/client@v0.3.0/"},
    };
    for (size_t i = 0; i < RC_COUNT(builds); i++)
        assert_named_alike(builds[i]);
}

static void a_descriptor_leads_to_the_round_trip_on_its_connection(void **state)
{
    (void)state;
    char dump[] = "goroutine 1 [select]:\n"
                  "net/http.(*persistConn).roundTrip(0xc100, 0x1)\n\ttransport.go:1 +0x1\n\n"
                  "goroutine 2 [select]:\n"
                  "net/http.(*persistConn).roundTrip(0xc200, 0x1)\n\ttransport.go:1 +0x1\n\n"
                  "goroutine 3 [IO wait]:\n"
                  "internal/poll.runtime_pollWait(0x7f0000000200, 0x72)\n\tnetpoll.go:1 +0x1\n"
                  "net/http.(*persistConn).readLoop(0xc200)\n\ttransport.go:2 +0x1\n";
    rc_vec goroutines = {0};
    rc_go_dump_parse(&goroutines, dump);
    /* As three releases register it, and another descriptor. */
    assert_ptr_equal(rc_go_dump_find_poller(&goroutines, 0x3f80000001000010), goroutines.items[1]);
    assert_ptr_equal(rc_go_dump_find_poller(&goroutines, 0x7f0000000200), goroutines.items[1]);
    assert_ptr_equal(rc_go_dump_find_poller(&goroutines, 0x7f00000002000003), goroutines.items[1]);
    assert_null(rc_go_dump_find_poller(&goroutines, 0x7f00000006000003));
    rc_vec_free(&goroutines, rc_goroutine_free);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_do_not_depend_on_the_build),
        cmocka_unit_test(a_descriptor_leads_to_the_round_trip_on_its_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
