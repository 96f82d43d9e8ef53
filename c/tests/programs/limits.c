/* Limits, timeouts, cancellation and captured streams. */

#include <pthread.h>

#include "check.h"

static const char TEXT[] =
    "(module"
    "  (import \"host\" \"started\" (func $started))"
    "  (import \"wasi_snapshot_preview1\" \"fd_read\""
    "    (func $read (param i32 i32 i32 i32) (result i32)))"
    "  (import \"wasi_snapshot_preview1\" \"fd_write\""
    "    (func $write (param i32 i32 i32 i32) (result i32)))"
    "  (type $bytes (array i8))"
    "  (memory (export \"memory\") 2)"
    "  (data (i32.const 0) \"\\10\\00\\00\\00\\04\\00\\00\\00\")"
    "  (func (export \"echo\")"
    "    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))"
    "    (drop (call $write (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 8))))"
    "  (func (export \"allocate\") (result anyref) (array.new_default $bytes (i32.const 2000000)))"
    "  (func (export \"spin\") (call $started) (loop (br 0))))";

static sealift_linked_t *linked;
static pthread_t thread;

static void *cancel(void *canceller) {
  OK(sealift_cancel(canceller));
  return NULL;
}

/* Has another thread cancel the store, if its data is a canceller. */
static sealift_error_t *started(void *data, sealift_store_t *store, sealift_slot_t *slots) {
  sealift_canceller_t **canceller = sealift_store_data(store);
  (void)data, (void)slots;
  FAILS(sealift_store_set_timeout(store, 1), OTHER, "host function");
  CHECK(!canceller || pthread_create(&thread, NULL, cancel, *canceller) == 0);
  return NULL;
}

/* Calls a function of a new instance. */
static sealift_error_t *run(sealift_store_t *store, const char *name) {
  const sealift_instance_t *instance;
  const sealift_extern_t *function;
  sealift_slot_t slot;
  sealift_error_t *error = sealift_linked_instantiate(linked, store, &instance);
  if (error) return error;
  OK(sealift_instance_export(store, instance, name, &function));
  return sealift_call_slots(store, function, &slot, 1);
}

static void sizes(void) {
  sealift_limits_t limits = sealift_limits_default();
  limits.memory_bytes = 3 << 16;
  limits.gc_heap_bytes = 1 << 20;
  sealift_store_t *store = sealift_store_new(NULL, &limits);
  FAILS(run(store, "allocate"), TRAP, "GC heap exhausted");
  FAILS(run(store, "allocate"), OTHER, "bytes of memory");
  sealift_store_delete(store);
}

static void timeout(void) {
  sealift_store_t *store = sealift_store_new(NULL, NULL);
  OK(sealift_store_set_timeout(store, INT64_MAX));
  OK(sealift_store_set_timeout(store, -1));
  OK(run(store, "allocate"));
  OK(sealift_store_set_timeout(store, 20));
  FAILS(run(store, "spin"), TRAP, "timed out");
  sealift_store_delete(store);
}

static void cancellation(void) {
  sealift_canceller_t *canceller;
  sealift_store_t *store = sealift_store_new(&canceller, NULL);
  OK(sealift_canceller_new(store, &canceller));
  FAILS(run(store, "spin"), TRAP, "cancelled");
  CHECK(pthread_join(thread, NULL) == 0);
  FAILS(run(store, "allocate"), TRAP, "cancelled");
  sealift_store_delete(store);
  OK(sealift_cancel(canceller));
  sealift_canceller_delete(canceller);
}

static void streams(void) {
  sealift_store_t *store = sealift_store_new(NULL, NULL);
  sealift_wasi_t grants = {.input = "ping pong", .input_size = 9, .stderr_limit = 100};
  const void *bytes;
  size_t size;
  OK(sealift_store_grant_wasi(store, &grants));
  OK(run(store, "echo"));
  OK(sealift_store_output(store, 2, &bytes, &size));
  CHECK(size == 4 && !memcmp(bytes, "ping", 4));
  FAILS(sealift_store_output(store, 3, &bytes, &size), OTHER, "1 and 2");
  sealift_store_delete(store);
}

int main(void) {
  sealift_linker_t *linker = sealift_linker_new();
  sealift_module_t *module;
  OK(sealift_module_compile(TEXT, strlen(TEXT), 0, &module));
  OK(sealift_linker_define_function(linker, "host", "started", "", started, NULL, NULL));
  OK(sealift_linker_define_wasi(linker));
  OK(sealift_linked_new(linker, module, &linked));
  sizes();
  timeout();
  cancellation();
  streams();
  return 0;
}
