;; A path that was never seen becomes a guard, in a function that is busy enough to earn one. A path
;; that is merely unlikely stays.
;; $unseen has 1 x Guard
;; $unseen lacks Call
;; $unlikely lacks Guard
;; $unlikely has Call
;; run unseen(50) = 50
;; run unseen(200) = 1200
;; run unlikely(200) = 1200
(module
  (func $slow (param i32) (result i32) (i32.add (local.get 0) (i32.const 1000)))
  (func $unseen (export "unseen") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    (@metadata.code.instr_freq (freq 1000))
    loop $next
      (i32.eq (local.get $i) (i32.const 100))
      if
        (@metadata.code.instr_freq (freq 0))
        (local.set $sum (call $slow (local.get $sum)))
      end
      (local.set $sum (i32.add (local.get $sum) (i32.const 1)))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum))
  (func $unlikely (export "unlikely") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    (@metadata.code.instr_freq (freq 1000))
    loop $next
      (i32.eq (local.get $i) (i32.const 100))
      (@metadata.code.branch_hint "\00")
      if
        (local.set $sum (call $slow (local.get $sum)))
      end
      (local.set $sum (i32.add (local.get $sum) (i32.const 1)))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum)))
