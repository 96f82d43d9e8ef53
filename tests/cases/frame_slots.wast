;; Values that a small range budget keeps in the stack frame, at the places where that is delicate.
(module
  (type $box (struct (field i32)))
  (type $open (func (param (ref null $box)) (result i32)))
  (tag $boxed (param (ref $box)))
  (table $opaque (export "opaque") funcref (elem $open $throw-odd))
  (global $garbage (export "garbage") (mut anyref) (ref.null any))

  (func $collect (global.set $garbage (struct.new $box (i32.const -1))))
  (func $open (type $open) (call $collect) (struct.get $box 0 (local.get 0)))
  (func $throw-odd (type $open)
    (if (i32.and (call $open (local.get 0)) (i32.const 1))
      (then (throw $boxed (struct.new $box (i32.const 100)))))
    (call $open (local.get 0)))

  ;; Each phi's new value is another's old one, and the references move in every turn.
  (func (export "rotate") (param $n i32) (result i32 i32 i32 v128 v128)
    (local $a (ref null $box)) (local $b (ref null $box)) (local $c (ref null $box))
    (local $v v128) (local $w v128)
    (local.set $a (struct.new $box (i32.const 1)))
    (local.set $b (struct.new $box (i32.const 2)))
    (local.set $c (struct.new $box (i32.const 3)))
    (local.set $v (v128.const i32x4 1 2 3 4))
    (loop
      (local.get $a) (local.get $b) (local.get $c) (local.get $v) (local.get $w)
      (call $collect)
      (local.set $v) (local.set $w (i32x4.add (v128.const i32x4 10 10 10 10)))
      (local.set $b) (local.set $a) (local.set $c)
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (call $open (local.get $a)) (call $open (local.get $b)) (call $open (local.get $c))
    (local.get $v) (local.get $w))

  ;; One place on the operand stack holds a number that is no address, and later a reference.
  (func (export "retype") (param $which i32) (result i64 i32) (local $number i64)
    (local.set $number
      (i64.add
        (if (result i64) (local.get $which) (then (i64.const 0x1008)) (else (i64.const 0x2008)))
        (if (result i64) (local.get $which) (then (call $collect) (i64.const 1)) (else (i64.const 2)))))
    (if (result (ref $box)) (local.get $which)
      (then (struct.new $box (i32.const 7)))
      (else (struct.new $box (i32.const 8))))
    (if (local.get $which) (then (call $collect)))
    (local.set $which (call $open))
    (local.get $number) (local.get $which))

  ;; A reference below the operands of a call that catches is there on both of its sides.
  (func (export "catch") (param $n i32) (result i32) (local $sum i32)
    (loop
      (struct.new $box (local.get $sum))
      (block $done (result i32)
        (block $caught (result (ref $box))
          (try_table (catch $boxed $caught)
            (br $done
              (call_indirect $opaque (type $open) (struct.new $box (local.get $n)) (i32.const 1))))
          (unreachable))
        (call $open))
      (local.set $sum)
      (local.set $sum (i32.add (call $open) (local.get $sum)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum))

  ;; A function without frame states still gets the guards of a callee that it tail-calls.
  (func (export "tail") (param $n i32) (result i32) (local $kept (ref null $box))
    (local.set $kept (struct.new $box (local.get $n)))
    (loop
      (call $collect)
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (return_call $clamp (local.get $kept)))
  (func $clamp (type $open)
    (if (ref.is_null (local.get 0)) (then (return (i32.const 0))))
    (call_indirect $opaque (type $open) (local.get 0) (i32.const 0))))

(assert_return (invoke "rotate" (i32.const 4))
  (i32.const 2) (i32.const 3) (i32.const 1)
  (v128.const i32x4 21 22 23 24) (v128.const i32x4 20 20 20 20))
(assert_return (invoke "retype" (i32.const 1)) (i64.const 0x1009) (i32.const 7))
(assert_return (invoke "retype" (i32.const 0)) (i64.const 0x200a) (i32.const 8))
(assert_return (invoke "catch" (i32.const 4)) (i32.const 206))
(assert_return (invoke "tail" (i32.const 5)) (i32.const 5))
