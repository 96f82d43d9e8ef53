;; `never_opt` keeps a loop that would be unrolled as it is.
;; $plain has 2 x LoopBegin
;; $never has 1 x Mul
;; run plain(11) = 2217
;; run never(11) = 2217
(module
  (func $plain (export "plain") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    loop $next
      (local.set $sum (i32.xor (i32.mul (local.get $sum) (i32.const 3)) (local.get $i)))
      (br_if $next (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum))
  (func $never (export "never") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    (@metadata.code.instr_freq (never_opt))
    loop $next
      (local.set $sum (i32.xor (i32.mul (local.get $sum) (i32.const 3)) (local.get $i)))
      (br_if $next (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))
    end
    (local.get $sum)))
