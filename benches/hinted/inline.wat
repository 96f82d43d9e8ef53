;; Sums the samples that pass four filters. Behind so many branches the call looks too rare for the
;; size of its callee. The hint says otherwise, and once inlined the callee folds to one load.
(module
  (memory 1)

  (func $sample (param $index i32) (param $format i32) (result i32)
    (block $f32
      (block $s32
        (block $s16
          (block $u16
            (block $s8
              (block $u8 (br_table $u8 $s8 $u16 $s16 $s32 $f32 (local.get $format)))
              (return (i32.shl (i32.sub (i32.load8_u (local.get $index)) (i32.const 128)) (i32.const 8))))
            (return (i32.shl (i32.load8_s (local.get $index)) (i32.const 8))))
          (return (i32.sub (i32.load16_u (i32.shl (local.get $index) (i32.const 1))) (i32.const 32768))))
        (return (i32.load16_s (i32.shl (local.get $index) (i32.const 1)))))
      (return (i32.shr_s (i32.load (i32.shl (local.get $index) (i32.const 2))) (i32.const 16))))
    (i32.trunc_sat_f32_s
      (f32.mul (f32.load (i32.shl (local.get $index) (i32.const 2))) (f32.const 32767))))

  (func (export "run") (param $count i32) (result i32) (local $index i32) (local $sum i32)
    (loop $next
      (block $skip
        (br_if $skip (i32.load8_u offset=32768 (local.get $index)))
        (br_if $skip (i32.load8_u offset=32769 (local.get $index)))
        (br_if $skip (i32.load8_u offset=32770 (local.get $index)))
        (br_if $skip (i32.load8_u offset=32771 (local.get $index)))
        (local.get $index)
        (i32.const 2)
        (@metadata.code.instr_freq (freq 8192))
        call $sample
        (local.set $sum (i32.add (local.get $sum))))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $index) (local.get $count))))
    (local.get $sum)))
