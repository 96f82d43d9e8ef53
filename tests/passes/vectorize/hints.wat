;; Loops that are hinted to be left alone, or to be short, stay scalar.
;; $never lacks u128
;; $short lacks u128
;; run never(100)
;; run short(100)
(module
  (memory 1)
  (func $never (export "never") (param $n i32)
    (@metadata.code.instr_freq (never_opt))
    loop $next
      (i32.store8 (local.get $n) (i32.const 1))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end)
  (func $short (export "short") (param $n i32)
    (@metadata.code.instr_freq (freq 4))
    loop $next
      (i32.store8 (local.get $n) (i32.const 1))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end))
