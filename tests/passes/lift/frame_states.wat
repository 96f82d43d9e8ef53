;; A frame state holds only the locals that are read again: here neither `$dead` nor, after the
;; loop, `$n`. Functions without hints never resume, and have no states.
;; $hinted has Checkpoint before f1@2[v1, v2]
;; $hinted has Call(0) after f1@4[v3]
;; $hinted lacks 777
;; $plain lacks Checkpoint
;; run hinted(4) = 10
;; run plain(4) = 0
(module
  (func $nothing)
  (func $hinted (export "hinted") (param $n i32) (result i32) (local $dead i32) (local $sum i32)
    (local.set $dead (i32.const 777))
    (@metadata.code.instr_freq (freq 100))
    loop $next
      (local.set $sum (i32.add (local.get $sum) (local.get $n)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end
    (call $nothing)
    (local.set $dead (local.get $sum))
    (local.get $dead))
  (func $plain (export "plain") (param $n i32) (result i32)
    (loop $next (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $n)))
