/* Times calls between C and Wasm. Each figure is the median of its rounds. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "calls.h"

enum { ROUNDS = 21, CALLS = 2000000 };

static sealift_store_t *store;
static calls_instance_t object;
static const sealift_extern_t *add, *call_out;

static void check(sealift_error_t *error) {
  if (error) {
    fprintf(stderr, "error: %s\n", sealift_error_message(error));
    exit(EXIT_FAILURE);
  }
}

sealift_error_t *calls_import_host_next(sealift_store_t *store, int32_t value, int32_t *result) {
  *result = value + 1;
  return NULL;
}

static sealift_error_t *next(void *data, sealift_store_t *store, sealift_slot_t *slots) {
  slots[0].i32++;
  return NULL;
}

/* Each of these counts to CALLS, by one in each call. */

static int32_t in_through_object(void) {
  int32_t sum = 0;
  for (int i = 0; i < CALLS; i++) check(calls_export_add(&object, sum, 1, &sum));
  return sum;
}

static int32_t in_with_slots(void) {
  sealift_slot_t slots[2] = {{.i32 = 0}, {.i32 = 1}};
  for (int i = 0; i < CALLS; i++) check(sealift_call_slots(store, add, slots, 2));
  return slots[0].i32;
}

static int32_t in_with_values(void) {
  sealift_value_t values[2] = {{SEALIFT_I32, {.i32 = 0}}, {SEALIFT_I32, {.i32 = 1}}};
  for (int i = 0; i < CALLS; i++) check(sealift_call(store, add, values, 2, values, 1));
  return values[0].of.i32;
}

static int32_t out_through_object(void) {
  int32_t sum;
  check(calls_export_call_out(&object, CALLS, &sum));
  return sum;
}

static int32_t out_through_linker(void) {
  sealift_slot_t slot = {.i32 = CALLS};
  check(sealift_call_slots(store, call_out, &slot, 1));
  return slot.i32;
}

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, int32_t (*count)(void)) {
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    double start = nanoseconds();
    if (count() != CALLS) check(sealift_error_new("wrong result"));
    times[round] = (nanoseconds() - start) / CALLS;
  }
  qsort(times, ROUNDS, sizeof *times, compare);
  printf("%-45s %5.1f ns\n", name, times[ROUNDS / 2]);
}

int main(void) {
  sealift_linker_t *linker = sealift_linker_new();
  sealift_module_t *module;
  const sealift_instance_t *instance;
  store = sealift_store_new(NULL, NULL);
  check(calls_instantiate(store, &object));
  check(sealift_object_module(&calls_object, &module));
  check(sealift_linker_define_function(linker, "host", "next", "i32 -> i32", next, NULL, NULL));
  check(sealift_linker_instantiate(linker, store, module, &instance));
  check(sealift_instance_function(store, instance, "add", "i32 i32 -> i32", &add));
  check(sealift_instance_function(store, instance, "call_out", "i32 -> i32", &call_out));

  measure("into Wasm, an object's typed function", in_through_object);
  measure("into Wasm, sealift_call_slots", in_with_slots);
  measure("into Wasm, sealift_call", in_with_values);
  measure("out to C, an object's import", out_through_object);
  measure("out to C, a linker's function", out_through_linker);
  return EXIT_SUCCESS;
}
