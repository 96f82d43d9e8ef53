/* Prints why the object x.o cannot be instantiated. */

#include "check.h"
#include "x.h"

int main(void) {
  x_instance_t instance;
  puts(sealift_error_message(x_instantiate(sealift_store_new(NULL, NULL), &instance)));
  return 0;
}
