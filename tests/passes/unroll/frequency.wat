;; A hot loop is unrolled further than one without a hint, and a short one not at all. The last
;; copy of the body is the remainder's.
;; $plain has 5 x Mul
;; $hot has 9 x Mul
;; $short has 1 x Mul
;; run plain(4) = 0
;; run plain(5) = 4
;; run plain(6) = 9
;; run hot(-2147483648) = 0
;; run hot(1) = 0
;; run hot(8) = 80
;; run hot(9) = 248
;; run hot(10) = 737
;; run hot(16) = 538176
;; run hot(17) = 1614544
;; run hot(100) = -674278592
;; run short(100) = -674278592
(module
  (func $plain (export "plain") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    loop $next
      (local.set $sum (i32.xor (i32.mul (local.get $sum) (i32.const 3)) (local.get $i)))
      (br_if $next (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum))
  (func $hot (export "hot") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    (@metadata.code.instr_freq (freq 1024))
    loop $next
      (local.set $sum (i32.xor (i32.mul (local.get $sum) (i32.const 3)) (local.get $i)))
      (br_if $next (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum))
  (func $short (export "short") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    (@metadata.code.instr_freq (freq 2))
    loop $next
      (local.set $sum (i32.xor (i32.mul (local.get $sum) (i32.const 3)) (local.get $i)))
      (br_if $next (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum)))
