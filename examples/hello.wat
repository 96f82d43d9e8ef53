;; Prints a greeting through WASI:
;;
;;     sealift run examples/hello.wat
;;     sealift compile examples/hello.wat -o hello && ./hello
(module
  (import "wasi_snapshot_preview1" "fd_write"
    (func $fd_write (param i32 i32 i32 i32) (result i32)))

  (memory (export "memory") 1)
  (data (i32.const 16) "Hello, world!\n")

  (func $main (export "_start")
    ;; A list of one buffer: its address and its length.
    (i32.store (i32.const 0) (i32.const 16))
    (i32.store (i32.const 4) (i32.const 14))
    (drop
      (call $fd_write
        (i32.const 1)      ;; standard output
        (i32.const 0)      ;; the list
        (i32.const 1)      ;; its length
        (i32.const 8)))))  ;; where to put the number of bytes written
