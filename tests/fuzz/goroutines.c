/* What a Go program leaves: the text about its build, and after it the dump of its goroutines. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "fuzz.h"
#include "stack/go_source.h"

static bool name_frames(const rc_goroutine *goroutine, const rc_go_layout *layout)
{
    bool any_own = false;
    REQUIRE(goroutine->own_count <= goroutine->frames.count);
    RC_EACH (i, const rc_go_frame *, frame, &goroutine->frames) {
        char *file;
        const rc_go_origin origin = rc_go_name_file(&file, layout, frame);
        char *function = rc_go_name_function(frame);
        REQUIRE(file || origin == RC_GO_PLUMBING);
        REQUIRE(!strchr(function, '\n'));
        any_own = any_own || origin == RC_GO_OWN;
        free(function);
        free(file);
    }
    return any_own;
}

bool fuzz_goroutines(const input *in)
{
    bool any_own = false;
    char *dump = rc_strdup(in->text);
    rc_vec goroutines = {0};
    rc_go_layout layout;

    rc_go_dump_parse(&goroutines, dump);
    rc_go_layout_learn(&layout, in->text, &goroutines);
    RC_EACH (i, const rc_goroutine *, goroutine, &goroutines) {
        any_own = name_frames(goroutine, &layout) || any_own;
        const rc_go_frame *first = goroutine->frames.count ? goroutine->frames.items[0] : NULL;
        rc_go_dump_find_poller(&goroutines, first ? first->argument : 0);
        rc_go_dump_find_caller(&goroutines, first ? first->stack_pointer : 0);
    }
    rc_go_layout_free(&layout);
    rc_vec_free(&goroutines, rc_goroutine_free);
    free(dump);
    return any_own;
}
