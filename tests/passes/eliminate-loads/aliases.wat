;; A stored value is reused past a store to a neighbour, but not past one that may overlap it.
;; $neighbour lacks Load
;; $unknown has 1 x Load
;; $overlapping has 1 x Load
;; $narrow lacks Load
;; run neighbour(0, 5) = 5
;; run unknown(0, 0, 5) = 9
;; run unknown(0, 4, 5) = 5
;; run overlapping(0, 5) = 2309
;; run narrow(0, 511) = -1
(module
  (memory 1)
  (func $neighbour (export "neighbour") (param $p i32) (param $x i32) (result i32)
    (i32.store (local.get $p) (local.get $x))
    (i32.store offset=4 (local.get $p) (i32.const 9))
    (i32.load (local.get $p)))
  (func $unknown (export "unknown") (param $p i32) (param $q i32) (param $x i32) (result i32)
    (i32.store (local.get $p) (local.get $x))
    (i32.store (local.get $q) (i32.const 9))
    (i32.load (local.get $p)))
  (func $overlapping (export "overlapping") (param $p i32) (param $x i32) (result i32)
    (i32.store (local.get $p) (local.get $x))
    (i32.store8 offset=1 (local.get $p) (i32.const 9))
    (i32.load (local.get $p)))
  (func $narrow (export "narrow") (param $p i32) (param $x i32) (result i32)
    (i32.store8 (local.get $p) (local.get $x))
    (i32.load8_s (local.get $p))))
