/* Two objects whose code starts at one address, since the first has none. */

#include "api.h"
#include "check.h"
#include "empty.h"

int main(void) {
  sealift_store_t *store = sealift_store_new(NULL, NULL);
  api_instance_t api;
  empty_instance_t empty;
  OK(api_instantiate(store, &api));
  OK(empty_instantiate(store, &empty));
  FAILS(api_export_stop(&api), TRAP, "unreachable");
  sealift_store_delete(store);
  return 0;
}
