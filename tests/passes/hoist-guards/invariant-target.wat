;; The slot does not change in the loop, so it is checked once, with the values that enter the loop.
;; $apply has 1 x Guard
;; $apply has [v0, v1, 1]
;; run apply(0, 10) = 1024
;; run apply(1, 10) = 11
(module
  (type $step (func (param i32) (result i32)))
  (table funcref (elem $double $increment))
  (func $double (type $step) (i32.shl (local.get 0) (i32.const 1)))
  (func $increment (type $step) (i32.add (local.get 0) (i32.const 1)))
  (func $apply (export "apply") (param $slot i32) (param $times i32) (result i32) (local $x i32)
    (local.set $x (i32.const 1))
    (@metadata.code.instr_freq (freq 100))
    loop $next
      (local.get $x) (local.get $slot)
      (@metadata.code.call_targets (target $double 1.0))
      call_indirect (type $step)
      (local.set $x)
      (br_if $next (local.tee $times (i32.sub (local.get $times) (i32.const 1))))
    end
    (local.get $x)))
