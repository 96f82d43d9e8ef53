/*
 * Sealift's C API. cbindgen makes this file from the Rust sources beside it.
 *
 * - A function that can fail returns NULL or an error, which the caller deletes. Its results go
 *   through its last parameters, and are valid only if it succeeds.
 * - What a `_new` function or the compiler makes is the caller's to delete. Instances and items
 *   belong to their store. Every `_delete` accepts NULL.
 * - Strings end in NUL and are copied. Names are UTF-8. An empty array may be NULL.
 * - One thread at a time may use a store. Modules can be shared, and so can a linker while nothing
 *   is being defined in it.
 * - A host function must return: neither `longjmp` nor a C++ exception may leave it.
 * - libsealift_c has everything. libsealift_rt lacks the functions that are marked as needing the
 *   compiler.
 */

#ifndef SEALIFT_H
#define SEALIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEALIFT_ALIGNED(n) __attribute__((aligned(n)))

/**
 * A flag for compiling: each function is compiled on its first call, or before on a spare core.
 */
#define SEALIFT_LAZY 1

/**
 * As the maximum size of a memory or a table, means that it has none.
 */
#define SEALIFT_NO_MAXIMUM -1

/**
 * The kinds of error.
 */
typedef enum {
  /**
   * A module, an import or an argument is wrong, or the system refused something.
   */
  SEALIFT_ERROR_OTHER,
  /**
   * Wasm code trapped, or its store timed out or was cancelled.
   */
  SEALIFT_ERROR_TRAP,
  /**
   * Wasm code did not catch an exception.
   */
  SEALIFT_ERROR_EXCEPTION,
  /**
   * A host function failed.
   */
  SEALIFT_ERROR_HOST,
  /**
   * The guest called WASI's `proc_exit`.
   */
  SEALIFT_ERROR_EXIT,
} sealift_error_kind_t;

/**
 * The kinds of item that a module can import and export.
 */
typedef enum {
  SEALIFT_FUNCTION,
  SEALIFT_TABLE,
  SEALIFT_MEMORY,
  SEALIFT_GLOBAL,
  SEALIFT_TAG,
} sealift_extern_kind_t;

/**
 * The means to cancel a store from any thread. It may outlast the store.
 */
typedef struct sealift_canceller_t sealift_canceller_t;

/**
 * Why a function failed.
 */
typedef struct sealift_error_t sealift_error_t;

/**
 * An item in a store: a function, a memory, a table, a global or a tag.
 */
typedef struct sealift_extern_t sealift_extern_t;

/**
 * An instance of a module in a store.
 */
typedef struct sealift_instance_t sealift_instance_t;

/**
 * A module whose imports have been found.
 */
typedef struct sealift_linked_t sealift_linked_t;

/**
 * What modules can import, by name. Its host functions serve any store.
 */
typedef struct sealift_linker_t sealift_linker_t;

/**
 * A compiled module.
 */
typedef struct sealift_module_t sealift_module_t;

/**
 * A module in an object file, whose header declares it.
 */
typedef struct sealift_object_t sealift_object_t;

/**
 * Owns instances, and the functions, memories, tables and globals that they share.
 */
typedef struct sealift_store_t sealift_store_t;

/**
 * A Wasm function that was running, whether or not it was inlined.
 */
typedef struct {
  /**
   * Its name, with control characters escaped, or NULL.
   */
  const char *name;
  /**
   * Its index in its module.
   */
  uint32_t function;
  /**
   * The offset of its instruction in the module, or 0 if that is not known.
   */
  uint32_t offset;
} sealift_frame_t;

/**
 * Tells which member of a slot holds a value.
 */
typedef uint8_t sealift_kind_t;

/**
 * The kinds of a function's parameters and results. The arrays last as long as its store.
 */
typedef struct {
  const sealift_kind_t *params;
  size_t param_count;
  const sealift_kind_t *results;
  size_t result_count;
} sealift_signature_t;

/**
 * A vector, with its first lane in the first bytes.
 */
typedef struct {
  /**
   * Each lane is little-endian.
   */
  uint8_t bytes[16];
} sealift_v128_t;

/**
 * A reference of any type, which only its own store understands.
 */
typedef struct {
  /**
   * The first is 0 exactly if the reference is null.
   */
  uint64_t bits[2];
} sealift_ref_t;

/**
 * A value whose type is known from elsewhere.
 */
typedef union SEALIFT_ALIGNED(16) {
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
  sealift_v128_t v128;
  sealift_ref_t ref;
} sealift_slot_t;

/**
 * A value with its kind.
 */
typedef struct {
  /**
   * One of `SEALIFT_I32` to `SEALIFT_REF`.
   */
  sealift_kind_t kind;
  /**
   * The value.
   */
  sealift_slot_t of;
} sealift_value_t;

/**
 * Bounds on what the guests of a store may use. Start from `sealift_limits_default`.
 */
typedef struct {
  /**
   * The size of all linear memories together. Growing past it fails as at a declared maximum.
   */
  uint64_t memory_bytes;
  /**
   * The size of all tables together.
   */
  uint64_t table_elements;
  /**
   * The stack of a call, up to 4 GiB. Exhausting it is a trap.
   */
  uint64_t stack_bytes;
  /**
   * The size of all live structs and arrays, up to 32 GiB. Exceeding it is a trap.
   */
  uint64_t gc_heap_bytes;
} sealift_limits_t;

/**
 * A host function. It finds its arguments at the start of the slots and leaves its results there.
 * It may use the store, also to call Wasm code. An error that it returns ends the call that led
 * to it, and is no longer the function's to delete.
 */
typedef sealift_error_t *(*sealift_callback_t)(void *data,
                                               sealift_store_t *store,
                                               sealift_slot_t *slots);

/**
 * UTF-8 text in a module, which does not end in NUL.
 */
typedef struct {
  /**
   * Its first byte.
   */
  const char *start;
  /**
   * The number of its bytes.
   */
  size_t size;
} sealift_name_t;

/**
 * An import or export. Its names last as long as the module.
 */
typedef struct {
  /**
   * The first level of an import's name; empty for an export.
   */
  sealift_name_t module;
  /**
   * Its name.
   */
  sealift_name_t name;
  /**
   * Its kind.
   */
  sealift_extern_kind_t kind;
} sealift_port_t;

/**
 * How an object's header provides an import. With neither member, the runtime's WASI does.
 */
typedef struct {
  /**
   * A host function of the import's type.
   */
  sealift_callback_t callback;
  /**
   * A function that makes or finds the item.
   */
  sealift_error_t *(*provide)(sealift_store_t *store, const sealift_extern_t **item);
} sealift_import_t;

/**
 * An environment variable.
 */
typedef struct {
  const char *name;
  const char *value;
} sealift_variable_t;

/**
 * A folder that a guest may use, with everything beneath it.
 */
typedef struct {
  /**
   * Its path on the host.
   */
  const char *host;
  /**
   * The name under which the guest finds it.
   */
  const char *guest;
  /**
   * Whether nothing can be changed through it.
   */
  bool read_only;
} sealift_folder_t;

/**
 * What a guest sees besides clocks and random numbers. All zeros is nothing but the process's
 * standard streams.
 */
typedef struct {
  /**
   * The command line, starting with the program's name.
   */
  const char *const *arguments;
  size_t argument_count;
  /**
   * The environment.
   */
  const sealift_variable_t *variables;
  size_t variable_count;
  /**
   * The folders, which become descriptors 3 and up.
   */
  const sealift_folder_t *folders;
  size_t folder_count;
  /**
   * Unless it is NULL, the bytes of standard input, in place of the process's.
   */
  const void *input;
  size_t input_size;
  /**
   * Unless it is 0, standard output is kept for `sealift_store_output`, up to this many bytes.
   * Further writes fail as on a full disk.
   */
  size_t stdout_limit;
  /**
   * The same for standard error.
   */
  size_t stderr_limit;
} sealift_wasi_t;

/**
 * `i32`
 */
#define SEALIFT_I32 0

/**
 * `i64`
 */
#define SEALIFT_I64 1

/**
 * `f32`
 */
#define SEALIFT_F32 2

/**
 * `f64`
 */
#define SEALIFT_F64 3

/**
 * `v128`
 */
#define SEALIFT_V128 4

/**
 * `ref`
 */
#define SEALIFT_REF 5

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Compiles a module in the binary or the text format. `flags` is 0 or `SEALIFT_LAZY`.
 * Needs the compiler.
 */
sealift_error_t *sealift_module_compile(const void *source,
                                        size_t size,
                                        uint32_t flags,
                                        sealift_module_t **module);

/**
 * Compiles a `.wasm` or `.wat` file. Needs the compiler.
 */
sealift_error_t *sealift_module_compile_file(const char *path,
                                             uint32_t flags,
                                             sealift_module_t **module);

/**
 * Maps a file from `sealift compile --emit module`. It holds native code, so it must be trusted
 * like a shared library, and must not be written to while in use. Needs the compiler.
 */
sealift_error_t *sealift_module_load_precompiled(const char *path, sealift_module_t **module);

/**
 * Makes an error for a host function to return.
 */
sealift_error_t *sealift_error_new(const char *message);

/**
 * Frees an error, and all that was read from it.
 */
void sealift_error_delete(sealift_error_t *error);

/**
 * The kind of an error, which must not be NULL.
 */
sealift_error_kind_t sealift_error_kind(const sealift_error_t *error);

/**
 * What went wrong, and then a line for each frame of the backtrace. For NULL it is "no error".
 */
const char *sealift_error_message(const sealift_error_t *error);

/**
 * The cause of a trap in the specification's words, such as "integer divide by zero", or NULL.
 */
const char *sealift_error_trap(const sealift_error_t *error);

/**
 * Whether the guest exited. If so, and `status` is not NULL, its status is stored there.
 */
bool sealift_error_exit_status(const sealift_error_t *error, uint32_t *status);

/**
 * A frame of an error's backtrace, where 0 is the innermost, or NULL past the last.
 */
const sealift_frame_t *sealift_error_frame(const sealift_error_t *error, size_t index);

/**
 * Describes what a function takes and gives.
 */
sealift_error_t *sealift_function_signature(const sealift_extern_t *function,
                                            sealift_signature_t *signature);

/**
 * Calls a function whose signature the caller knows, which is the fastest way. The arguments are
 * at the start of the slots, and the results replace them, so there must be room for either.
 */
sealift_error_t *sealift_call_slots(const sealift_store_t *store,
                                    const sealift_extern_t *function,
                                    sealift_slot_t *slots,
                                    size_t slot_count);

/**
 * Calls a function, after checking the arguments' kinds and the number of results.
 */
sealift_error_t *sealift_call(const sealift_store_t *store,
                              const sealift_extern_t *function,
                              const sealift_value_t *arguments,
                              size_t argument_count,
                              sealift_value_t *results,
                              size_t result_count);

/**
 * Makes a global of a type such as "i32".
 */
sealift_error_t *sealift_global_new(const sealift_store_t *store,
                                    const char *type_name,
                                    bool is_mutable,
                                    const sealift_value_t *value,
                                    const sealift_extern_t **global);

/**
 * Reads a global.
 */
sealift_error_t *sealift_global_get(const sealift_store_t *store,
                                    const sealift_extern_t *global,
                                    sealift_value_t *value);

/**
 * Writes a mutable global.
 */
sealift_error_t *sealift_global_set(const sealift_store_t *store,
                                    const sealift_extern_t *global,
                                    const sealift_value_t *value);

/**
 * Finds an export of any kind.
 */
sealift_error_t *sealift_instance_export(const sealift_store_t *store,
                                         const sealift_instance_t *instance,
                                         const char *name,
                                         const sealift_extern_t **item);

/**
 * Finds an exported function, and checks that it has a signature such as "i32 i32 -> f64". The
 * types are i32, i64, f32, f64, v128, funcref, externref, anyref and exnref.
 */
sealift_error_t *sealift_instance_function(const sealift_store_t *store,
                                           const sealift_instance_t *instance,
                                           const char *name,
                                           const char *signature,
                                           const sealift_extern_t **function);

/**
 * No limit on memories and tables, 8 MiB of stack, and 2 GiB of structs and arrays.
 */
sealift_limits_t sealift_limits_default(void);

/**
 * Cancels a store this long from now, with the trap "timed out", whether or not a call is then in
 * progress. It replaces an earlier timeout, and a negative one is none. Not for host functions.
 */
sealift_error_t *sealift_store_set_timeout(const sealift_store_t *store, int64_t milliseconds);

/**
 * Makes a canceller for a store. Not for host functions.
 */
sealift_error_t *sealift_canceller_new(const sealift_store_t *store,
                                       sealift_canceller_t **canceller);

/**
 * Ends the store's call and all later ones with the trap "cancelled", without waiting for that. A
 * host function is not cut short, but its blocking system calls fail with EINTR.
 */
sealift_error_t *sealift_cancel(const sealift_canceller_t *canceller);

/**
 * Frees a canceller.
 */
void sealift_canceller_delete(sealift_canceller_t *canceller);

/**
 * Makes a linker that knows no names.
 */
sealift_linker_t *sealift_linker_new(void);

/**
 * Frees a linker. Its functions stay for as long as instances import them.
 */
void sealift_linker_delete(sealift_linker_t *linker);

/**
 * Defines a host function with a signature as for `sealift_instance_function`. It gets `data` at
 * each call. `release`, unless it is NULL, gets it once nothing can call the function any more,
 * which is at once if this fails.
 */
sealift_error_t *sealift_linker_define_function(sealift_linker_t *linker,
                                                const char *module,
                                                const char *name,
                                                const char *signature,
                                                sealift_callback_t callback,
                                                void *data,
                                                void (*release)(void *data));

/**
 * Names an item, which can then be imported in its own store.
 */
sealift_error_t *sealift_linker_define(sealift_linker_t *linker,
                                       const char *module,
                                       const char *name,
                                       const sealift_extern_t *item);

/**
 * Makes the exports of an instance the names in `module`.
 */
sealift_error_t *sealift_linker_define_instance(sealift_linker_t *linker,
                                                const char *module,
                                                const sealift_store_t *store,
                                                const sealift_instance_t *instance);

/**
 * Makes an instance with the linker's imports, and runs its start function if it has one.
 */
sealift_error_t *sealift_linker_instantiate(const sealift_linker_t *linker,
                                            const sealift_store_t *store,
                                            const sealift_module_t *module,
                                            const sealift_instance_t **instance);

/**
 * Finds a module's imports once, for any number of instances.
 */
sealift_error_t *sealift_linked_new(const sealift_linker_t *linker,
                                    const sealift_module_t *module,
                                    sealift_linked_t **linked);

/**
 * Frees a linked module.
 */
void sealift_linked_delete(sealift_linked_t *linked);

/**
 * Like `sealift_linker_instantiate`, and the fastest way to make many instances.
 */
sealift_error_t *sealift_linked_instantiate(const sealift_linked_t *linked,
                                            const sealift_store_t *store,
                                            const sealift_instance_t **instance);

/**
 * Makes a memory with 32-bit addresses, whose sizes are in pages of 64 KiB.
 */
sealift_error_t *sealift_memory_new(const sealift_store_t *store,
                                    uint64_t minimum,
                                    int64_t maximum,
                                    const sealift_extern_t **memory);

/**
 * The number of a memory's bytes.
 */
sealift_error_t *sealift_memory_size(const sealift_store_t *store,
                                     const sealift_extern_t *memory,
                                     size_t *size);

/**
 * Adds pages of zeros to a memory.
 */
sealift_error_t *sealift_memory_grow(const sealift_store_t *store,
                                     const sealift_extern_t *memory,
                                     uint64_t pages);

/**
 * A pointer to `size` bytes at `address` in a memory, or an error unless they all lie in it. A
 * memory never moves or shrinks, so the pointer lasts as long as the store. Convert an address in
 * an `int32_t` to `uint32_t` first.
 */
sealift_error_t *sealift_memory_bytes(const sealift_store_t *store,
                                      const sealift_extern_t *memory,
                                      size_t address,
                                      size_t size,
                                      void **bytes);

/**
 * Like `sealift_memory_bytes`, in a host function, for the memory that the calling instance
 * exports as "memory".
 */
sealift_error_t *sealift_caller_bytes(const sealift_store_t *store,
                                      size_t address,
                                      size_t size,
                                      void **bytes);

/**
 * Frees a module. Its code stays for as long as it has instances.
 */
void sealift_module_delete(sealift_module_t *module);

/**
 * Describes a module's import, or returns false past the last.
 */
bool sealift_module_import(const sealift_module_t *module, size_t index, sealift_port_t *port);

/**
 * Describes a module's export, or returns false past the last.
 */
bool sealift_module_export(const sealift_module_t *module, size_t index, sealift_port_t *port);

/**
 * The module of an object, for use with a linker in place of the header's functions.
 */
sealift_error_t *sealift_object_module(const sealift_object_t *object, sealift_module_t **module);

/**
 * Only for objects' headers. `imports` and `exports` have an item for each of the module's, as
 * the `header_hash` attests.
 */
sealift_error_t *sealift_object_instantiate(const sealift_store_t *store,
                                            const sealift_object_t *object,
                                            uint64_t header_hash,
                                            const sealift_import_t *imports,
                                            const sealift_instance_t **instance,
                                            const sealift_extern_t **exports);

/**
 * Makes an empty store. `data` is for `sealift_store_data`, and stays the caller's. `limits` may
 * be NULL for the default ones.
 */
sealift_store_t *sealift_store_new(void *data, const sealift_limits_t *limits);

/**
 * Frees a store and all that it owns. While one of its host functions runs, this does nothing.
 */
void sealift_store_delete(sealift_store_t *store);

/**
 * What `sealift_store_new` was given.
 */
void *sealift_store_data(const sealift_store_t *store);

/**
 * Makes a table of nulls with 32-bit indices, whose elements have a type such as "funcref".
 */
sealift_error_t *sealift_table_new(const sealift_store_t *store,
                                   const char *type_name,
                                   uint64_t minimum,
                                   int64_t maximum,
                                   const sealift_extern_t **table);

/**
 * The function at an index of a table, which is what a guest's function pointer stands for.
 */
sealift_error_t *sealift_table_function(const sealift_store_t *store,
                                        const sealift_extern_t *table,
                                        uint64_t index,
                                        const sealift_extern_t **function);

/**
 * Makes an `externref` that stands for a number, such as an index into a table of the host's.
 */
sealift_error_t *sealift_ref_from_number(const sealift_store_t *store,
                                         uint32_t number,
                                         sealift_ref_t *reference);

/**
 * The number that `sealift_ref_from_number` was given.
 */
sealift_error_t *sealift_ref_to_number(const sealift_store_t *store,
                                       sealift_ref_t reference,
                                       uint32_t *number);

/**
 * Lets the collector free the struct, array or exception that a result refers to. Until then, or
 * until the store is deleted, it stays alive. The arguments of a host function need no release,
 * and last only until it returns. Other references are ignored.
 */
void sealift_ref_release(const sealift_store_t *store, sealift_ref_t reference);

/**
 * Defines all of WASI 0.1. A guest sees what `sealift_store_grant_wasi` gave its store, and by
 * default only the process's standard streams, clocks and random numbers.
 */
sealift_error_t *sealift_linker_define_wasi(sealift_linker_t *linker);

/**
 * Gives a store's instances their arguments, variables, folders and streams, in place of any
 * earlier ones. It also asks the runtime to serve the WASI imports of objects in this store.
 */
sealift_error_t *sealift_store_grant_wasi(const sealift_store_t *store,
                                          const sealift_wasi_t *grants);

/**
 * What has been kept of standard output, which is `stream` 1, or of standard error, which is 2.
 * The bytes last until the store is next used.
 */
sealift_error_t *sealift_store_output(const sealift_store_t *store,
                                      uint32_t stream,
                                      const void **bytes,
                                      size_t *size);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SEALIFT_H */
