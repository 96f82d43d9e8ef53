;; Sums trees of calls in which one leaf in 64 throws, through up to six frames and a cleanup.
(module
  (tag $error (param i64))
  (global $cleanups (mut i64) (i64.const 0))

  (func $mix (param $x i64) (result i64)
    (local.set $x (i64.mul (local.get $x) (i64.const 0x9e3779b97f4a7c15)))
    (i64.xor (local.get $x) (i64.shr_u (local.get $x) (i64.const 29))))

  (func $descend (param $depth i32) (param $seed i64) (result i64)
    (local.set $seed (call $mix (local.get $seed)))
    (if (i32.eqz (local.get $depth))
      (then
        (if (i64.eqz (i64.and (local.get $seed) (i64.const 63)))
          (then (throw $error (local.get $seed))))
        (return (local.get $seed))))
    (local.set $depth (i32.sub (local.get $depth) (i32.const 1)))
    (i64.add
      (call $descend (local.get $depth) (local.get $seed))
      (call $descend (local.get $depth) (i64.add (local.get $seed) (i64.const 1)))))

  (func $with_cleanup (param $seed i64) (result i64)
    (block $cleanup (result exnref)
      (try_table (catch_all_ref $cleanup)
        (return (call $descend (i32.const 5) (local.get $seed))))
      (unreachable))
    (global.set $cleanups (i64.add (global.get $cleanups) (i64.const 1)))
    (throw_ref))

  (func $run (export "run") (result i64) (local $round i64) (local $sum i64)
    (loop $rounds
      (block $caught (result i64)
        (try_table (result i64) (catch $error $caught) (call $with_cleanup (local.get $round))))
      (local.set $sum (i64.add (local.get $sum)))
      (local.set $round (i64.add (local.get $round) (i64.const 1)))
      (br_if $rounds (i64.lt_u (local.get $round) (i64.const 1_000_000))))
    (i64.add (local.get $sum) (global.get $cleanups)))

  (func (export "_start") (drop (call $run))))
