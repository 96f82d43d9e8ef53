/* Assertions for the test programs, which pass by returning 0. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sealift.h>

static inline void fail(int line, const char *message) {
  fprintf(stderr, "line %d: %s\n", line, message);
  exit(EXIT_FAILURE);
}

static inline void succeeds(int line, sealift_error_t *error) {
  if (error) fail(line, sealift_error_message(error));
}

static inline void fails(int line, sealift_error_t *error, sealift_error_kind_t kind,
                         const char *part) {
  const char *message = sealift_error_message(error);
  if (!error || sealift_error_kind(error) != kind || !strstr(message, part)) fail(line, message);
  sealift_error_delete(error);
}

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define OK(call) succeeds(__LINE__, call)
#define FAILS(call, kind, part) fails(__LINE__, call, SEALIFT_ERROR_##kind, part)
