/* Compiles and runs Wasm inside a C program. From the repository's root:
 *
 *   cargo build --release -p sealift-c
 *   cc -Ic/include examples/c/embed.c target/release/libsealift_c.a -lm -o embed
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sealift.h>

static const char MODULE[] =
    "(module"
    "  (import \"host\" \"greet\" (func $greet (param i32 i32)))"
    "  (memory (export \"memory\") 1)"
    "  (func (export \"welcome\") (param $size i32) (call $greet (i32.const 0) (local.get $size)))"
    "  (func $divide (export \"divide\") (param i32 i32) (result i32)"
    "    (i32.div_s (local.get 0) (local.get 1))))";

static void check(sealift_error_t *error) {
  if (error) {
    fprintf(stderr, "error: %s\n", sealift_error_message(error));
    exit(EXIT_FAILURE);
  }
}

/* The guest passes the address and the size of a name. */
static sealift_error_t *greet(void *greeting, sealift_store_t *store, sealift_slot_t *slots) {
  uint32_t address = (uint32_t)slots[0].i32, size = (uint32_t)slots[1].i32;
  void *name;
  sealift_error_t *error = sealift_caller_bytes(store, address, size, &name);
  if (error) return error;
  fputs(greeting, stdout);
  fwrite(name, 1, size, stdout);
  puts("!");
  return NULL;
}

int main(void) {
  static char greeting[] = "Hello, ";
  sealift_module_t *module;
  check(sealift_module_compile(MODULE, strlen(MODULE), 0, &module));

  sealift_linker_t *linker = sealift_linker_new();
  check(sealift_linker_define_function(linker, "host", "greet", "i32 i32", greet, greeting, NULL));

  sealift_store_t *store = sealift_store_new(NULL, NULL);
  const sealift_instance_t *instance;
  check(sealift_linker_instantiate(linker, store, module, &instance));

  /* Write to the guest's memory, and make a dynamic call, whose values carry their kinds. */
  const sealift_extern_t *memory, *welcome, *divide;
  void *name;
  check(sealift_instance_export(store, instance, "memory", &memory));
  check(sealift_memory_bytes(store, memory, 0, 5, &name));
  memcpy(name, "world", 5);
  sealift_value_t size = {SEALIFT_I32, {.i32 = 5}};
  check(sealift_instance_export(store, instance, "welcome", &welcome));
  check(sealift_call(store, welcome, &size, 1, NULL, 0));

  /* For a typed call, the signature is checked once. The result replaces the first argument. */
  check(sealift_instance_function(store, instance, "divide", "i32 i32 -> i32", &divide));
  sealift_slot_t slots[2] = {{.i32 = 84}, {.i32 = 2}};
  check(sealift_call_slots(store, divide, slots, 2));
  printf("84 / 2 = %d\n", slots[0].i32);

  slots[1].i32 = 0;
  sealift_error_t *trap = sealift_call_slots(store, divide, slots, 2);
  printf("%s in %s\n", sealift_error_trap(trap), sealift_error_frame(trap, 0)->name);
  sealift_error_delete(trap);

  sealift_store_delete(store);
  sealift_linker_delete(linker);
  sealift_module_delete(module);
  return EXIT_SUCCESS;
}
