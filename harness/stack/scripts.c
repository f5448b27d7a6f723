#include "stack/scripts.h"

#include "scenario/names.h"

static const struct {
    const char *executable;
    rc_stack_lack lack;
    bool hooked_when_locating; /* and only then */
} interpreters[] = {
    {"python*", RC_STACK_LACK_PYTHON_UNSEEN, false}, {"pypy*", RC_STACK_LACK_PYTHON_UNSEEN, false},
    {"node", RC_STACK_LACK_NODE_UNSEEN, true},       {"nodejs", RC_STACK_LACK_NODE_UNSEEN, true},
    {"bash", RC_STACK_LACK_BASH_UNSEEN, true},       {"sh", RC_STACK_LACK_OTHER_SHELL, false},
    {"dash", RC_STACK_LACK_OTHER_SHELL, false},      {"busybox", RC_STACK_LACK_OTHER_SHELL, false},
    {"zsh*", RC_STACK_LACK_OTHER_SHELL, false},      {"*ksh", RC_STACK_LACK_OTHER_SHELL, false},
    {"ksh93", RC_STACK_LACK_OTHER_SHELL, false},     {"fish", RC_STACK_LACK_OTHER_SHELL, false},
};

rc_answer rc_read_interpreter(rc_stack_builder *out, const rc_question *question)
{
    for (size_t i = 0; i < RC_COUNT(interpreters); i++) {
        if (!rc_glob(interpreters[i].executable, question->executable))
            continue;
        if (interpreters[i].hooked_when_locating && !question->locating)
            return RC_ANSWER_NOT_NOW;
        out->stack->lack = interpreters[i].lack;
        return RC_ANSWER_GIVEN;
    }
    return RC_ANSWER_NOT_MINE;
}
