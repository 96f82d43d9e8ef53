/* A Wren interpreter running workload.wren. */
#include "common.h"
#include <wren.h>

static const char script[] = {
#embed "workload.wren"
    , 0};

static void report(WrenVM *vm, WrenErrorType type, const char *module, int line, const char *message) {
    fprintf(stderr, "line %d: %s\n", line, message);
}

int main(int argc, char **argv) {
    int rounds = start(argc, argv);
    WrenConfiguration configuration;
    wrenInitConfiguration(&configuration);
    configuration.errorFn = report;
    WrenVM *vm = wrenNewVM(&configuration);
    require(wrenInterpret(vm, "main", script) == WREN_RESULT_SUCCESS);
    WrenHandle *run = wrenMakeCallHandle(vm, "run(_)");
    while (rounds--) {
        wrenEnsureSlots(vm, 2);
        wrenGetVariable(vm, "main", "Workload", 0);
        wrenSetSlotDouble(vm, 1, 1 + next_random() % 65536);
        require(wrenCall(vm, run) == WREN_RESULT_SUCCESS);
        mix((uint64_t)wrenGetSlotDouble(vm, 0));
    }
    return finish();
}
