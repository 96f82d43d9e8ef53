;; A state machine whose states are constants needs no dispatch after its first step.
;; $machine has 1 x Switch
;; $machine lacks LoopBegin
;; run machine(0) = 30
;; run machine(1) = 10
;; run machine(9) = 1
(module
  (func $machine (export "machine") (param $state i32) (result i32) (local $x i32)
    (local.set $x (i32.const 1))
    (loop $dispatch
      (block $done
        (block $second
          (block $first (br_table $first $second $done (local.get $state)))
          (local.set $x (i32.add (local.get $x) (i32.const 2)))
          (local.set $state (i32.const 1))
          (br $dispatch))
        (local.set $x (i32.mul (local.get $x) (i32.const 10)))
        (local.set $state (i32.const 2))
        (br $dispatch)))
    (local.get $x)))
