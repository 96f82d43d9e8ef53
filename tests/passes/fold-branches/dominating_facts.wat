;; An unsigned bound decides a signed test below it, but a signed bound decides no unsigned one.
;; What is learnt does not outlive its branch, and floats may fail both a test and its opposite.
;; $implied has 1 x If
;; $not_implied has 2 x If
;; $out_of_scope has 2 x If
;; $floats has 2 x If
;; run implied(3) = 1
;; run implied(-3) = 0
;; run not_implied(-3) = 2
;; run out_of_scope(30) = 0
;; run out_of_scope(3) = 1
;; run floats(NaN, 1) = 0
(module
  (global $seen (mut i32) (i32.const 0))
  (func $implied (export "implied") (param $x i32) (result i32)
    (if (i32.lt_u (local.get $x) (i32.const 10))
      (then
        (if (i32.lt_s (local.get $x) (i32.const 20)) (then (return (i32.const 1))))
        (return (i32.const 2))))
    (i32.const 0))
  (func $not_implied (export "not_implied") (param $x i32) (result i32)
    (if (i32.lt_s (local.get $x) (i32.const 10))
      (then
        (if (i32.lt_u (local.get $x) (i32.const 20)) (then (return (i32.const 1))))
        (return (i32.const 2))))
    (i32.const 0))
  (func $out_of_scope (export "out_of_scope") (param $x i32) (result i32)
    (if (i32.lt_u (local.get $x) (i32.const 10)) (then (global.set $seen (i32.const 1))))
    (if (i32.lt_u (local.get $x) (i32.const 20)) (then (return (i32.const 1))))
    (i32.const 0))
  (func $floats (export "floats") (param $x f64) (param $y f64) (result i32)
    (if (f64.lt (local.get $x) (local.get $y)) (then (return (i32.const 1))))
    (if (f64.ge (local.get $x) (local.get $y)) (then (return (i32.const 2))))
    (i32.const 0)))
