/* The C API on api.wat, compiled eagerly, lazily and beforehand. */

#include "check.h"

static sealift_store_t *store;
static const sealift_instance_t *instance;
static int releases;

static const sealift_extern_t *item(const char *name) {
  const sealift_extern_t *found;
  OK(sealift_instance_export(store, instance, name, &found));
  return found;
}

static sealift_error_t *call(const char *name, int32_t a, int32_t b, int32_t *result) {
  sealift_slot_t slots[2] = {{.i32 = a}, {.i32 = b}};
  sealift_error_t *error = sealift_call_slots(store, item(name), slots, 2);
  *result = slots[0].i32;
  return error;
}

/* Counts down through Wasm, and then divides 84 by 2. Negative numbers go wrong. */
static sealift_error_t *back(void *data, sealift_store_t *caller, sealift_slot_t *slots) {
  void *bytes;
  CHECK(caller == store && data == &releases && sealift_store_data(caller) == &instance);
  sealift_store_delete(caller);
  switch (slots[0].i32) {
    case -3: return sealift_caller_bytes(caller, 65536, 1, &bytes);
    case -2: return sealift_error_new("refused");
    case -1: return call("divide", 1, 0, &slots[0].i32);
    case 0: return call("divide", 84, 2, &slots[0].i32);
    default: return call("ask", slots[0].i32 - 1, 0, &slots[0].i32);
  }
}

static void release(void *count) { ++*(int *)count; }

static void instantiate(sealift_module_t *module) {
  sealift_linker_t *linker = sealift_linker_new();
  sealift_linked_t *linked;
  const sealift_extern_t *base;
  sealift_value_t hundred = {SEALIFT_I64, {.i64 = 100}};
  store = sealift_store_new(&instance, NULL);
  releases = 0;

  FAILS(sealift_linker_instantiate(linker, store, module, &instance), OTHER, "`host.back`");
  FAILS(sealift_linker_define_function(linker, "a", "b", "int", back, &releases, release), OTHER,
        "no type `int`");
  CHECK(releases == 1);
  OK(sealift_linker_define_function(linker, "host", "back", "(I32) -> i32", back, &releases,
                                    release));
  FAILS(sealift_global_new(store, "i32", false, &hundred, &base), OTHER, "type i32");
  OK(sealift_global_new(store, "i64", false, &hundred, &base));
  OK(sealift_linker_define(linker, "host", "base", base));
  FAILS(sealift_linker_define(linker, "host", "base", base), OTHER, "already");
  OK(sealift_linker_define_wasi(linker));
  OK(sealift_linked_new(linker, module, &linked));
  sealift_linker_delete(linker);
  sealift_module_delete(module);
  OK(sealift_linked_instantiate(linked, store, &instance));
  sealift_linked_delete(linked);
  CHECK(releases == 1);
}

static void calls(void) {
  const sealift_extern_t *function;
  sealift_signature_t signature;
  sealift_value_t values[5] = {{SEALIFT_I64, {.i64 = INT64_C(1) << 40}},
                               {SEALIFT_F32, {.f32 = 0.5f}},
                               {SEALIFT_F64, {.f64 = 0.25}},
                               {SEALIFT_V128, {.v128 = {{[12] = 4}}}}};
  OK(sealift_function_signature(item("mix"), &signature));
  CHECK(signature.param_count == 4 && signature.results[0] == SEALIFT_V128);
  FAILS(sealift_call(store, item("mix"), values, 3, values, 5), OTHER, "arguments do not fit");
  FAILS(sealift_call(store, item("mix"), values, 4, values, 4), OTHER, "results do not fit");
  FAILS(sealift_call(store, item("divide"), values, 2, values, 1), OTHER, "(param i32 i32)");
  OK(sealift_call(store, item("mix"), values, 4, values, 5));
  CHECK(values[0].kind == SEALIFT_V128 && values[0].of.v128.bytes[12] == 8);
  CHECK(values[1].of.f64 == 0.25 && values[2].of.f32 == 0.5f && values[4].of.i32 == 5);
  CHECK(values[3].of.i64 == (INT64_C(1) << 40) + 100);

  FAILS(sealift_instance_function(store, instance, "divide", "i32 -> i32", &function), OTHER,
        "(param i32 i32)");
  OK(sealift_instance_function(store, instance, "divide", "i32, i32 -> i32", &function));
  CHECK(function == item("divide"));
  FAILS(sealift_call_slots(store, function, &values[0].of, 1), OTHER, "with 1 slots");
}

static void errors(void) {
  int32_t result;
  uint32_t status;
  OK(call("ask", 10, 0, &result));
  CHECK(result == 42);
  FAILS(call("ask", -2, 0, &result), HOST, "refused\n    at ask");
  FAILS(call("ask", -3, 0, &result), HOST, "65536");
  FAILS(call("throw", 0, 0, &result), EXCEPTION, "uncaught exception");
  FAILS(call("deep", 0, 0, &result), TRAP, "call stack exhausted");

  sealift_error_t *error = call("ask", -1, 0, &result);
  CHECK(!strcmp(sealift_error_trap(error), "integer divide by zero"));
  CHECK(!strcmp(sealift_error_frame(error, 0)->name, "divide"));
  CHECK(sealift_error_frame(error, 1)->function == 4 && sealift_error_frame(error, 1)->offset);
  CHECK(!sealift_error_frame(error, 2) && !sealift_error_exit_status(error, &status));
  sealift_error_delete(error);

  error = call("exit", 0, 0, &result);
  CHECK(sealift_error_exit_status(error, &status) && status == 3 && !sealift_error_trap(error));
  CHECK(!sealift_error_frame(error, 0));
  FAILS(error, EXIT, "3");
}

static void misuse(void) {
  const sealift_extern_t *found;
  sealift_slot_t slots[2] = {{0}};
  sealift_store_t *other = sealift_store_new(NULL, NULL);
  void *bytes;
  FAILS(sealift_call_slots(other, item("divide"), slots, 2), OTHER, "store");
  FAILS(sealift_instance_export(other, instance, "divide", &found), OTHER, "store");
  FAILS(sealift_call_slots(NULL, item("divide"), slots, 2), OTHER, "`store` is NULL");
  FAILS(sealift_call_slots(store, NULL, slots, 2), OTHER, "`function` is NULL");
  FAILS(sealift_call_slots(store, item("divide"), NULL, 2), OTHER, "`slots` is NULL");
  FAILS(sealift_call_slots(store, item("memory"), slots, 2), OTHER, "not a function");
  FAILS(sealift_instance_export(store, instance, "\xff", &found), OTHER, "not UTF-8");
  FAILS(sealift_instance_export(store, instance, "gone", &found), OTHER, "`gone`");
  FAILS(sealift_caller_bytes(store, 0, 1, &bytes), OTHER, "caller");
  FAILS(sealift_memory_new(store, 2, 1, &found), OTHER, "invalid limits");
  FAILS(sealift_table_new(store, "i32", 1, 1, &found), OTHER, "references");
  sealift_store_delete(other);
}

static void items(void) {
  const sealift_extern_t *function;
  sealift_value_t level;
  size_t size;
  void *bytes;
  FAILS(sealift_memory_bytes(store, item("memory"), 65535, 2, &bytes), OTHER, "65535");
  FAILS(sealift_memory_bytes(store, item("memory"), SIZE_MAX, 2, &bytes), OTHER, "65536");
  OK(sealift_memory_grow(store, item("memory"), 1));
  FAILS(sealift_memory_grow(store, item("memory"), 1), OTHER, "grow");
  OK(sealift_memory_bytes(store, item("memory"), 65535, 2, &bytes));
  OK(sealift_memory_size(store, item("memory"), &size));
  CHECK(size == 131072);

  OK(sealift_global_get(store, item("level"), &level));
  level.of.f64 *= 2;
  OK(sealift_global_set(store, item("level"), &level));
  OK(sealift_global_get(store, item("level"), &level));
  CHECK(level.kind == SEALIFT_F64 && level.of.f64 == 3);

  FAILS(sealift_table_function(store, item("table"), 0, &function), OTHER, "uninitialized");
  OK(sealift_table_function(store, item("table"), 1, &function));
  CHECK(function == item("divide"));
}

static void references(void) {
  sealift_slot_t slot;
  uint32_t number;
  OK(sealift_ref_from_number(store, 77, &slot.ref));
  OK(sealift_call_slots(store, item("same"), &slot, 1));
  OK(sealift_ref_to_number(store, slot.ref, &number));
  CHECK(number == 77);

  slot.i32 = 9;
  OK(sealift_call_slots(store, item("box"), &slot, 1));
  sealift_ref_t box = slot.ref;
  OK(sealift_call_slots(store, item("unbox"), &slot, 1));
  CHECK(slot.i32 == 9);
  sealift_ref_release(store, box);
  slot.ref = box;
  FAILS(sealift_call_slots(store, item("unbox"), &slot, 1), OTHER, "released");
}

static void wasi(void) {
  const char *arguments[] = {"guest", "one"};
  sealift_folder_t folder = {"missing", "/", true};
  sealift_wasi_t grants = {
      .arguments = arguments, .argument_count = 2, .folders = &folder, .folder_count = 1};
  int32_t count;
  OK(call("argc", 0, 0, &count));
  CHECK(count == 0);
  FAILS(sealift_store_grant_wasi(store, &grants), OTHER, "missing");
  folder.host = ".";
  OK(sealift_store_grant_wasi(store, &grants));
  OK(call("argc", 0, 0, &count));
  CHECK(count == 2);
}

int main(void) {
  sealift_module_t *modules[3];
  sealift_port_t port;
  FAILS(sealift_module_compile("\0asm", 4, 0, modules), OTHER, "offset");
  FAILS(sealift_module_compile("(module)", 8, 6, modules), OTHER, "unknown flags");
  FAILS(sealift_module_compile_file("api.sealift", 0, modules), OTHER, "precompiled");
  FAILS(sealift_module_load_precompiled("api.wat", modules), OTHER, "not a precompiled");
  OK(sealift_module_compile_file("api.wat", 0, &modules[0]));
  OK(sealift_module_compile_file("api.wat", SEALIFT_LAZY, &modules[1]));
  OK(sealift_module_load_precompiled("api.sealift", &modules[2]));

  CHECK(sealift_module_import(modules[0], 1, &port) && port.kind == SEALIFT_GLOBAL);
  CHECK(port.module.size == 4 && !memcmp(port.name.start, "base", 4));
  CHECK(sealift_module_export(modules[0], 0, &port) && port.kind == SEALIFT_MEMORY);
  CHECK(!sealift_module_import(modules[0], 4, &port));

  for (int i = 0; i < 3; i++) {
    instantiate(modules[i]);
    calls();
    errors();
    misuse();
    items();
    references();
    wasi();
    sealift_store_delete(store);
    CHECK(releases == 2);
  }
  return 0;
}
