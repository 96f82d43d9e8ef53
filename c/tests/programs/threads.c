/* A host function waits while another thread calls back into its store, and collects there. */

#include <pthread.h>

#include "check.h"

static const char TEXT[] =
    "(module (import \"host\" \"visit\" (func $visit))"
    "  (type $box (struct (field (mut i32)))) (type $words (array i32))"
    "  (global $kept (mut anyref) (ref.null any))"
    "  (func (export \"churn\") (local $round i32)"
    "    (loop (global.set $kept (array.new $words (i32.const -1) (i32.const 1000)))"
    "      (br_if 0 (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1)))"
    "                         (i32.const 1000)))))"
    "  (func (export \"hold\") (result i32) (local $box (ref $box))"
    "    (global.set $kept (local.tee $box (struct.new $box (i32.const 42))))"
    "    (call $visit) (struct.get $box 0 (local.get $box)))"
    "  (func (export \"spin\") (call $visit) (loop (br 0))))";

static const sealift_extern_t *churn;

static void *call_back(void *store) { return sealift_call_slots(store, churn, NULL, 0); }

static sealift_error_t *visit(void *data, sealift_store_t *store, sealift_slot_t *slots) {
  pthread_t thread;
  void *error;
  (void)data, (void)slots;
  CHECK(!pthread_create(&thread, NULL, call_back, store) && !pthread_join(thread, &error));
  return error;
}

int main(void) {
  sealift_store_t *store = sealift_store_new(NULL, NULL);
  sealift_linker_t *linker = sealift_linker_new();
  sealift_module_t *module;
  const sealift_instance_t *instance;
  const sealift_extern_t *hold, *spin;
  sealift_slot_t slot;

  OK(sealift_module_compile(TEXT, sizeof TEXT - 1, 0, &module));
  OK(sealift_linker_define_function(linker, "host", "visit", "", visit, NULL, NULL));
  OK(sealift_linker_instantiate(linker, store, module, &instance));
  OK(sealift_instance_export(store, instance, "churn", &churn));
  OK(sealift_instance_export(store, instance, "hold", &hold));
  OK(sealift_instance_export(store, instance, "spin", &spin));

  OK(sealift_call_slots(store, hold, &slot, 1));
  CHECK(slot.i32 == 42);
  OK(sealift_store_set_timeout(store, 200));
  FAILS(sealift_call_slots(store, spin, NULL, 0), TRAP, "timed out");

  sealift_store_delete(store);
  sealift_linker_delete(linker);
  sealift_module_delete(module);
  return 0;
}
