;; A loop's frequency hint sets the probability of its exit.
;; $countdown has frequency 256
;; run countdown(3) = 0
(module
  (func $countdown (export "countdown") (param $n i32) (result i32)
    (@metadata.code.instr_freq (freq 256))
    loop $next
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end
    (local.get $n)))
