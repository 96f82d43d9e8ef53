;; Prints the file `note.txt` from the first folder that it is granted. If it cannot open the file,
;; its exit code is WASI's number for the reason.
;;
;;     sealift run --dir-readonly FOLDER examples/cat.wat
(module
  (import "wasi_snapshot_preview1" "path_open"
    (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $proc_exit (param i32)))

  ;; 0: a buffer's address. 4: its length. 8: the file's descriptor. 16: its name. 64: the buffer.
  (memory (export "memory") 1)
  (data (i32.const 0) "\40\00\00\00")
  (data (i32.const 16) "note.txt")

  (func $check (param $errno i32)
    (if (local.get $errno) (then (call $proc_exit (local.get $errno)))))

  (func $main (export "_start")
    (call $check
      (call $path_open
        (i32.const 3)                    ;; the first folder
        (i32.const 1)                    ;; follow symbolic links
        (i32.const 16) (i32.const 8)     ;; the name
        (i32.const 0)                    ;; neither create nor truncate
        (i64.const 2) (i64.const 0)      ;; the right to read
        (i32.const 0)                    ;; no flags
        (i32.const 8)))                  ;; where to put the descriptor
    (loop $copy
      (i32.store (i32.const 4) (i32.const 4096))
      ;; Each call replaces the buffer's length by the number of bytes that it moved.
      (call $check (call $fd_read (i32.load (i32.const 8)) (i32.const 0) (i32.const 1) (i32.const 4)))
      (call $check (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 4)))
      (br_if $copy (i32.load (i32.const 4))))))
