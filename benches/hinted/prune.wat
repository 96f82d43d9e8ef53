;; Mixes a value through a call that always has the same target, and once in about a million
;; iterations takes a path that the profile never saw, unless `$rare` is zero.
(module
  (type $step (func (param i32) (result i32)))
  (table funcref (elem $mix $rotate))
  (global $slot (export "slot") (mut i32) (i32.const 0))
  (func $mix (type $step) (i32.xor (local.get 0) (i32.shr_u (local.get 0) (i32.const 7))))
  (func $rotate (type $step) (i32.rotl (local.get 0) (i32.const 5)))

  (func (export "run") (param $rare i32) (result i32) (local $i i32) (local $x i32)
    (local.set $x (i32.const 1))
    (@metadata.code.instr_freq (freq 10000000))
    loop $next
      (i32.lt_u (i32.and (local.get $i) (i32.const 0xfffff)) (local.get $rare))
      if
        (@metadata.code.instr_freq (freq 0))
        (local.set $x (call_indirect (type $step) (local.get $x) (i32.xor (global.get $slot) (i32.const 1))))
      end
      (local.get $i) (global.get $slot)
      (@metadata.code.call_targets (target $mix 1.0))
      call_indirect (type $step)
      (local.set $x (i32.add (local.get $x)))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 10000000)))
    end
    (local.get $x)))
