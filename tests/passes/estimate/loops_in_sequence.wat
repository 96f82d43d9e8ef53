;; A loop's hint ends with the loop, so the next one is entered once and not 256 times.
;; $twice has 2 x #[freq = 256]  ; frequency 256
;; run twice(3, 4) = 0
(module
  (func $twice (export "twice") (param $m i32) (param $n i32) (result i32)
    (@metadata.code.instr_freq (freq 256))
    loop $first
      (br_if $first (local.tee $m (i32.sub (local.get $m) (i32.const 1))))
    end
    (@metadata.code.instr_freq (freq 256))
    loop $second
      (br_if $second (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end
    (local.get $n)))
