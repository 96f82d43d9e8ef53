/* The objects of api.wat and user.wat in one program, where the second imports from the first. */

#include "api.h"
#include "check.h"
#include "user.h"

static api_instance_t library;

sealift_error_t *api_import_host_back(sealift_store_t *store, int32_t number, int32_t *result) {
  CHECK(store == library.store);
  return number < 0 ? sealift_error_new("refused") : api_export_divide(&library, 84, number, result);
}

sealift_error_t *api_import_host_base(sealift_store_t *store, const sealift_extern_t **item) {
  sealift_value_t value = {SEALIFT_I64, {.i64 = 100}};
  return sealift_global_new(store, "i64", false, &value, item);
}

sealift_error_t *user_import_library_memory(sealift_store_t *store, const sealift_extern_t **item) {
  CHECK(store == library.store);
  *item = api_export_memory(&library);
  return NULL;
}

sealift_error_t *user_import_library_unbox(sealift_store_t *store, const sealift_extern_t **item) {
  return sealift_instance_export(store, library.instance, "unbox", item);
}

sealift_error_t *user_import_host_swap(sealift_store_t *store, int64_t a, float b, float *first,
                                       int64_t *second) {
  (void)store;
  *first = b;
  *second = a;
  return NULL;
}

#ifdef api_OWN_WASI
sealift_error_t *api_import_wasi_snapshot_preview1_proc_exit(sealift_store_t *store, int32_t code) {
  (void)store, (void)code;
  return sealift_error_new("no exit");
}

sealift_error_t *api_import_wasi_snapshot_preview1_args_sizes_get(sealift_store_t *store,
                                                                  int32_t count, int32_t size,
                                                                  int32_t *status) {
  (void)store, (void)count, (void)size;
  *status = 0;
  return NULL;
}
#endif

int main(void) {
  sealift_store_t *store = sealift_store_new(NULL, NULL);
  user_instance_t user;
  sealift_ref_t box;
  int32_t number;
  int64_t wide;
  float real;
  void *bytes;

#ifdef api_OWN_WASI
  OK(api_instantiate(store, &library));
  FAILS(api_export_exit(&library), HOST, "no exit");
#else
  sealift_wasi_t nothing = {0};
  FAILS(api_instantiate(store, &library), OTHER, "sealift_store_grant_wasi");
  OK(sealift_store_grant_wasi(store, &nothing));
  OK(api_instantiate(store, &library));
  FAILS(api_export_exit(&library), EXIT, "3");
#endif

  OK(api_export_ask(&library, 2, &number));
  CHECK(number == 42);
  FAILS(api_export_ask(&library, 0, &number), TRAP, "divide by zero\n    at divide");
  FAILS(api_export_ask(&library, -1, &number), HOST, "refused");
  FAILS(api_export_deep(&library), TRAP, "call stack exhausted");
  FAILS(api_export_throw(&library), EXCEPTION, "uncaught");
  OK(api_export_box(&library, 9, &box));
  OK(api_export_unbox(&library, box, &number));
  CHECK(number == 9);

  OK(user_instantiate(store, &user));
  OK(sealift_memory_bytes(store, api_export_memory(&library), 8, 1, &bytes));
  *(uint8_t *)bytes = 17;
  OK(user_export_divide(&user, &number));
  OK(user_export_swap(&user, -5, 0.5f, &real, &wide));
  CHECK(number == 17 && real == 0.5f && wide == -5);

  sealift_module_t *module;
  sealift_port_t port;
  OK(sealift_object_module(&user_object, &module));
  CHECK(sealift_module_export(module, 1, &port) && !memcmp(port.name.start, "swap", 4));
  sealift_module_delete(module);
  sealift_store_delete(store);
  return 0;
}
