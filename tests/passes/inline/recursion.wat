;; Inlining a function into itself ends, and a callee's trap still happens.
;; $factorial has 1 x Call
;; $checked lacks Call
;; run factorial(12) = 479001600
;; run checked(2) = 50
;; run checked(0) traps integer divide by zero
(module
  (func $factorial (export "factorial") (param $n i32) (result i32)
    (if (i32.eqz (local.get $n)) (then (return (i32.const 1))))
    (i32.mul (local.get $n) (call $factorial (i32.sub (local.get $n) (i32.const 1)))))
  (func $divide (param i32 i32) (result i32) (i32.div_u (local.get 0) (local.get 1)))
  (func $checked (export "checked") (param i32) (result i32)
    (call $divide (i32.const 100) (local.get 0))))
