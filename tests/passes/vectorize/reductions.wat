;; The greatest byte is found in lanes of 8 bits. A sum of floats keeps its order, and so stays.
;; $greatest has i8x16 = Max(Unsigned)
;; $sum lacks f32x4
;; run greatest(300) = 200
;; run greatest(100) = 0
(module
  (memory 1)
  (data (i32.const 130) "\07\c8\09")
  (func $greatest (export "greatest") (param $n i32) (result i32) (local $i i32) (local $x i32) (local $max i32)
    (loop $next
      (local.set $x (i32.load8_u (local.get $i)))
      (local.set $max (select (local.get $x) (local.get $max) (i32.gt_s (local.get $x) (local.get $max))))
      (br_if $next (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
    (local.get $max))
  (func $sum (export "sum") (param $n i32) (result f32) (local $i i32) (local $sum f32)
    (loop $next
      (local.set $sum (f32.add (local.get $sum) (f32.load (local.get $i))))
      (br_if $next (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 4))) (local.get $n))))
    (local.get $sum)))
