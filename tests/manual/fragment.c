/* Runs a C fragment of the manual, with the names that such fragments take for granted. */

#include <stdio.h>
#include <stdlib.h>

#include <sealift.h>

static void check(sealift_error_t *error) {
  if (error) {
    fprintf(stderr, "error: %s\n", sealift_error_message(error));
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  sealift_linker_t *linker = sealift_linker_new();
#include "fragment.h"
  return EXIT_SUCCESS;
}
