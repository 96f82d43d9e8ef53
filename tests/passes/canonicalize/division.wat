;; Division by a constant becomes multiplication, unless it can trap.
;; $tenth lacks Quotient
;; $negate has Quotient(Signed) v0, -1
;; run tenth(-129) = -12
;; run negate(5) = -5
;; run negate(-2147483648) traps integer overflow
(module
  (func $tenth (export "tenth") (param i32) (result i32) (i32.div_s (local.get 0) (i32.const 10)))
  (func $negate (export "negate") (param i32) (result i32) (i32.div_s (local.get 0) (i32.const -1))))
