;; A flag that each path sets to a constant is not tested again.
;; $flagged has 1 x If
;; run flagged(5) = 10
;; run flagged(0) = 20
(module
  (func $flagged (export "flagged") (param i32) (result i32)
    (if (result i32) (if (result i32) (local.get 0) (then (i32.const 1)) (else (i32.const 0)))
      (then (i32.const 10))
      (else (i32.const 20)))))
