;; Fills a heap of 16-byte records in a 64-bit memory, and sifts new keys through it.
(module
  (memory i64 16)
  (global $state (mut i64) (i64.const 88172645463325252))

  (func $random (result i64) (local $x i64)
    (local.set $x (global.get $state))
    (local.set $x (i64.xor (local.get $x) (i64.shl (local.get $x) (i64.const 13))))
    (local.set $x (i64.xor (local.get $x) (i64.shr_u (local.get $x) (i64.const 7))))
    (global.set $state (i64.xor (local.get $x) (i64.shl (local.get $x) (i64.const 17))))
    (global.get $state))

  ;; The children of the record at an address lie at twice that address.
  (func $replace_least (param $key i64) (param $value i64) (param $end i64) (local $at i64) (local $child i64)
    (local.set $at (i64.const 16))
    (block $placed
      (loop $sift
        (local.set $child (i64.shl (local.get $at) (i64.const 1)))
        (br_if $placed (i64.ge_u (local.get $child) (local.get $end)))
        (local.set $child
          (select (i64.add (local.get $child) (i64.const 16)) (local.get $child)
            (i64.lt_u (i64.load offset=16 (local.get $child)) (i64.load (local.get $child)))))
        (br_if $placed (i64.le_u (local.get $key) (i64.load (local.get $child))))
        (i64.store (local.get $at) (i64.load (local.get $child)))
        (i64.store offset=8 (local.get $at) (i64.load offset=8 (local.get $child)))
        (local.set $at (local.get $child))
        (br $sift)))
    (i64.store (local.get $at) (local.get $key))
    (i64.store offset=8 (local.get $at) (local.get $value)))

  (func $run (export "run") (result i64) (local $round i64) (local $sum i64)
    (loop $rounds
      (local.set $sum (i64.add (local.get $sum) (i64.load offset=8 (i64.const 16))))
      (call $replace_least
        (i64.add (i64.load (i64.const 16)) (i64.shr_u (call $random) (i64.const 40)))
        (local.get $round) (i64.const 0x1_0000))
      (local.set $round (i64.add (local.get $round) (i64.const 1)))
      (br_if $rounds (i64.lt_u (local.get $round) (i64.const 3_000_000))))
    (local.get $sum))

  (func (export "_start") (drop (call $run))))
