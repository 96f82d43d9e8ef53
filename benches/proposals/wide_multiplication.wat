;; Schoolbook products of 2048-bit integers; the middle of each is the next left factor.
(module
  (memory 1)

  ;; Adds the 32 limbs at 256, times $factor, to those at $to, and stores the carry after them.
  (func $add_product (param $to i32) (param $factor i64) (local $from i32) (local $carry i64) (local $low i64)
    (local.set $from (i32.const 256))
    (loop $limbs
      (i64.mul_wide_u (i64.load (local.get $from)) (local.get $factor))
      (i64.add128 (i64.load (local.get $to)) (i64.const 0))
      (i64.add128 (local.get $carry) (i64.const 0))
      (local.set $carry)
      (local.set $low)
      (i64.store (local.get $to) (local.get $low))
      (local.set $to (i32.add (local.get $to) (i32.const 8)))
      (br_if $limbs (i32.ne (local.tee $from (i32.add (local.get $from) (i32.const 8))) (i32.const 512))))
    (i64.store (local.get $to) (local.get $carry)))

  (func $run (export "run") (result i64) (local $round i32) (local $at i32)
    (loop $seed
      (i64.store (local.get $at)
        (i64.mul (i64.extend_i32_u (i32.add (local.get $at) (i32.const 1))) (i64.const 0x9e3779b97f4a7c15)))
      (br_if $seed (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 512))))
    (loop $rounds
      (memory.fill (i32.const 512) (i32.const 0) (i32.const 256))
      (local.set $at (i32.const 0))
      (loop $rows
        (call $add_product (i32.add (local.get $at) (i32.const 512)) (i64.load (local.get $at)))
        (br_if $rows (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 256))))
      (memory.copy (i32.const 0) (i32.const 640) (i32.const 256))
      (br_if $rounds (i32.ne (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 200_000))))
    (i64.load (i32.const 0)))

  (func (export "_start") (drop (call $run))))
