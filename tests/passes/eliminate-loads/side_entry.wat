;; Threading gives the inner loop two entries. The write before the second one is still part of the
;; outer loop, so the global must be read again in each round.
;; $rounds has 1 x GlobalGet
;; run rounds(3) = 15
(module
  (global $g (mut i32) (i32.const 0))
  (func $rounds (export "rounds") (param $n i32) (result i32)
    (local $sum i32) (local $state i32) (local $steps i32)
    (global.set $g (i32.const 1))
    (loop $round
      (local.set $sum (i32.add (local.get $sum) (global.get $g)))
      (local.set $steps (local.get $n))
      (if (i32.gt_u (local.get $n) (i32.const 100))
        (then (local.set $state (i32.const 0)))
        (else (global.set $g (i32.const 7)) (local.set $state (i32.const 1))))
      (loop $dispatch
        (block $second
          (block $first (br_table $first $second (local.get $state)))
          (local.set $steps (i32.shr_u (local.get $steps) (i32.const 1)))
          (local.set $state (i32.const 1))
          (br $dispatch))
        (local.set $state (i32.const 0))
        (br_if $dispatch (local.get $steps)))
      (br_if $round (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum)))
