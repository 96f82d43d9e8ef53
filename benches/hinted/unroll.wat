;; Translates bytes through a table. Within the checks of its argument the loop looks too rare to
;; be worth unrolling; the hint gives its real length.
(module
  (memory 1)
  (data (i32.const 0) "\2a")

  (func (export "run") (param $count i32) (result i32) (local $index i32)
    (block $skip
      (br_if $skip (i32.lt_u (local.get $count) (i32.const 64)))
      (br_if $skip (i32.gt_u (local.get $count) (i32.const 8192)))
      (br_if $skip (i32.and (local.get $count) (i32.const 7)))
      (br_if $skip (i32.lt_u (i32.load8_u (i32.const 0)) (i32.const 32)))
      (@metadata.code.instr_freq (freq 8192))
      loop $next
        (i32.store8 offset=10240 (local.get $index)
          (i32.load8_u (i32.load8_u offset=256 (local.get $index))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br_if $next (i32.ne (local.get $index) (local.get $count)))
      end)
    (i32.load8_u offset=10239 (local.get $count))))
