;; A counter that tells its host about each change.
(module
  (import "host" "log" (func $log (param $text i32) (param $size i32) (param $count i64)))
  (memory (export "memory") 1)
  (data (i32.const 16) "count")
  (global $count (mut i64) (i64.const 0))

  (func $add (export "add") (param $step i64) (result i64)
    (global.set $count (i64.add (global.get $count) (local.get $step)))
    (call $log (i32.const 16) (i32.const 5) (global.get $count))
    (global.get $count))

  (func $share (export "share") (param $ways i64) (result i64)
    (i64.div_s (global.get $count) (local.get $ways))))
