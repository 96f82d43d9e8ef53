;; Neighbouring data segments are joined when a module is compiled. Nothing can tell.

(module
  (memory 1)
  (data (i32.const 8) "a") (data (i32.const 9) "") (data (i32.const 11) "b")
  (data (i32.const 1000) "c") (data (i32.const 1001) "d")
  (func (export "load") (param i32) (result i32) (i32.load (local.get 0)))
  (func (export "init") (param i32) (data.drop 4) (memory.init 3 (i32.const 0) (i32.const 0) (local.get 0))))
(assert_return (invoke "load" (i32.const 8)) (i32.const 0x62000061))
(assert_return (invoke "load" (i32.const 999)) (i32.const 0x00646300))
(assert_return (invoke "init" (i32.const 0)))
(assert_trap (invoke "init" (i32.const 1)) "out of bounds memory access")

;; The gap between two segments keeps what an earlier segment or another module put there.
(module $first
  (memory (export "memory") 1)
  (data (i32.const 1) "xy") (data (i32.const 0) "a") (data (i32.const 3) "b")
  (func (export "load") (result i32) (i32.load (i32.const 0))))
(assert_return (invoke "load") (i32.const 0x62797861))
(register "first")
(module (import "first" "memory" (memory 1)) (data (i32.const 0) "c") (data (i32.const 3) "d"))
(assert_return (invoke $first "load") (i32.const 0x64797863))

(assert_trap
  (module (memory 1) (data (i32.const 65534) "a") (data (i32.const 65536) "b"))
  "out of bounds memory access")
