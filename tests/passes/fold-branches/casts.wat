;; A cast that passed decides null checks and casts to supertypes and to unrelated types.
;; $narrowed has 1 x TrapIf
;; $narrowed lacks If v
;; $declared lacks TrapIf
;; $nullable has 2 x TrapIf
;; run try(0) = 14
;; run try(1) traps cast failure
;; run null() traps null structure reference
(module
  (type $base (sub (struct (field i32))))
  (type $left (sub $base (struct (field i32) (field i32))))
  (type $right (sub $base (struct (field i32) (field i64))))
  (func $narrowed (export "narrowed") (param anyref) (result i32)
    (drop (ref.cast (ref $left) (local.get 0)))
    (if (ref.test (ref $right) (local.get 0)) (then unreachable))
    (struct.get $base 0 (ref.cast (ref $base) (local.get 0))))
  (func $declared (export "declared") (param (ref $left)) (result i32)
    (struct.get $base 0 (ref.cast (ref $base) (local.get 0))))
  (func $nullable (export "nullable") (param anyref) (result i32)
    (struct.get $base 0 (ref.cast (ref null $base) (ref.cast (ref null $left) (local.get 0)))))
  (func (export "try") (param $wrong i32) (result i32)
    (call $narrowed
      (if (result anyref) (local.get $wrong)
        (then (struct.new_default $right))
        (else (struct.new $left (i32.const 4) (i32.const 0)))))
    (i32.add (call $declared (struct.new $left (i32.const 10) (i32.const 0)))))
  (func (export "null") (result i32) (call $nullable (ref.null any))))
