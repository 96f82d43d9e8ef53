/* Links counter.wat into a C program. From the repository's root:
 *
 *   sealift target library -o runtime
 *   sealift compile --emit obj examples/object/counter.wat -o counter.o
 *   cc -I. -Iruntime examples/object/main.c counter.o runtime/libsealift_rt.a \
 *       -Wl,--gc-sections -o counter
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "counter.h"

static void check(sealift_error_t *error) {
  if (error) {
    fprintf(stderr, "error: %s\n", sealift_error_message(error));
    exit(EXIT_FAILURE);
  }
}

/* counter.h declares this for the import "host" "log". */
sealift_error_t *counter_import_host_log(sealift_store_t *store, int32_t address, int32_t size,
                                         int64_t count) {
  void *text;
  sealift_error_t *error = sealift_caller_bytes(store, (uint32_t)address, (uint32_t)size, &text);
  if (error) return error;
  fwrite(text, 1, (uint32_t)size, stdout);
  printf(" = %" PRId64 "\n", count);
  return NULL;
}

int main(void) {
  sealift_store_t *store = sealift_store_new(NULL, NULL);
  counter_instance_t first, second;
  int64_t result;

  /* Each instance has its own count. */
  check(counter_instantiate(store, &first));
  check(counter_instantiate(store, &second));
  check(counter_export_add(&first, 40, &result));
  check(counter_export_add(&second, 7, &result));
  check(counter_export_add(&first, 2, &result));

  /* A trap is an error like any other, and the instance stays usable. */
  sealift_error_t *trap = counter_export_share(&first, 0, &result);
  printf("%s in %s\n", sealift_error_trap(trap), sealift_error_frame(trap, 0)->name);
  sealift_error_delete(trap);
  check(counter_export_share(&first, 6, &result));
  printf("share = %" PRId64 "\n", result);

  sealift_store_delete(store);
  return EXIT_SUCCESS;
}
