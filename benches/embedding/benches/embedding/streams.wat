;; Each function goes through all of standard input, in pieces of a size.
(module
  (type $transfer (func (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (type $transfer)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (type $transfer)))
  (memory (export "memory") 17)
  (data (i32.const 0) "\10")

  ;; Reads a piece, and leaves the iovec at 0 describing it.
  (func $next (param $size i32) (result i32)
    (i32.store (i32.const 4) (local.get $size))
    (if (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)) (then (unreachable)))
    (i32.load (i32.const 4)))

  (func (export "drain") (param $size i32)
    (loop $again (br_if $again (call $next (local.get $size)))))

  (func (export "cat") (param $size i32)
    (loop $again
      (if (call $next (local.get $size))
        (then
          (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
          (br $again))))))
