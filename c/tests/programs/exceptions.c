/* Exceptions that reach C, far more of them than the heap holds. */

#include "check.h"
#include "thrower.h"

static thrower_instance_t instance;
static int32_t start_fails;

sealift_error_t *thrower_import_host_fails(sealift_store_t *store, const sealift_extern_t **item) {
  sealift_value_t value = {SEALIFT_I32, {.i32 = start_fails}};
  return sealift_global_new(store, "i32", false, &value, item);
}

/* Drops one exception, and may pass on an earlier one. */
sealift_error_t *thrower_import_host_back(sealift_store_t *store, int32_t passes_on) {
  sealift_error_t *first = passes_on ? thrower_export_throw(&instance) : NULL;
  (void)store;
  FAILS(thrower_export_throw(&instance), EXCEPTION, "uncaught exception");
  return first;
}

int main(void) {
  sealift_limits_t limits = sealift_limits_default();
  limits.gc_heap_bytes = 1 << 20;
  sealift_store_t *store = sealift_store_new(NULL, &limits);
  thrower_instance_t failed;
  int32_t byte;
  OK(thrower_instantiate(store, &instance));
  start_fails = 1;
  for (int round = 0; round < 50; round++) {
    FAILS(thrower_export_throw(&instance), EXCEPTION, "uncaught exception");
    FAILS(thrower_instantiate(store, &failed), EXCEPTION, "uncaught exception");
    OK(thrower_export_catch(&instance, round % 2, &byte));
    CHECK(byte == round % 2 * 7);
  }
  sealift_store_delete(store);
  return 0;
}
