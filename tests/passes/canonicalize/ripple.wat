;; A constant branch goes, then its phi, and then the division by that phi.
;; $quarter has Shr(Unsigned) v0, 2
;; $quarter lacks If
;; $quarter lacks Quotient
;; run quarter(-1) = 1073741823
(module
  (func $quarter (export "quarter") (param $x i32) (result i32)
    (i32.div_u
      (local.get $x)
      (if (result i32) (i32.const 1) (then (i32.const 4)) (else (local.get $x))))))
