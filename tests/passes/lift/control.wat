;; Locals and block results become phis, equal values are one node, and code after a jump is gone.
;; $choose has Merge(v
;; $choose has 2 x v2: i32 = Mul v1, v1
;; $choose lacks Trap
;; run choose(1, 3) = 10
;; run choose(0, 3) = 8
(module
  (func $choose (export "choose") (param $which i32) (param $x i32) (result i32)
    (if (result i32) (local.get $which)
      (then (i32.add (i32.mul (local.get $x) (local.get $x)) (i32.const 1)))
      (else
        (br 0 (i32.sub (i32.mul (local.get $x) (local.get $x)) (i32.const 1)))
        (unreachable)))))
