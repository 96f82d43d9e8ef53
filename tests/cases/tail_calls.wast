;; Tail calls must not grow the stack, however they are inlined, devirtualized and deoptimized.
;; Each chain is far longer than the stack has room for frames.
(module
  (type $step (func (param i64 i64) (result i64)))
  (table funcref (elem $even $odd $rare))

  (func $even (export "mutual") (type $step)
    (if (i64.eqz (local.get 0)) (then (return (local.get 1))))
    (return_call $odd (i64.sub (local.get 0) (i64.const 1)) (i64.add (local.get 1) (i64.const 2))))
  (func $odd (type $step)
    (if (i64.eqz (local.get 0)) (then (return (local.get 1))))
    (return_call $even (i64.sub (local.get 0) (i64.const 1)) (i64.add (local.get 1) (i64.const 1))))

  ;; The hint is wrong: $rare is the only target.
  (func $dispatch (export "dispatch") (type $step)
    (local.get 0) (local.get 1)
    (select (i32.const 2) (i32.const 0) (i64.ne (local.get 0) (i64.const 0)))
    (@metadata.code.instr_freq (freq 1))
    (@metadata.code.call_targets (target $even 1.0))
    (return_call_indirect (type $step)))
  (func $rare (type $step)
    (return_call $dispatch (i64.sub (local.get 0) (i64.const 1)) (i64.add (local.get 1) (i64.const 3))))

  ;; Inlined before an addition, the callee's tail call must return here.
  (func (export "not last") (type $step)
    (i64.add (call $rare (local.get 0) (local.get 1)) (i64.const 1000)))

  ;; Locals are zero in each new call, and the arguments may swap the parameters.
  (func $self (export "self") (param i64 i64 i64) (result i64) (local $fresh i64) (local $vector v128)
    (if (i64.eqz (local.get 0))
      (then (return (i64.add (local.get 1)
        (i64.add (local.get $fresh) (i64x2.extract_lane 1 (local.get $vector)))))))
    (local.set $fresh (i64.const 100))
    (local.set $vector (v128.const i64x2 7 7))
    (i32.const 5)
    (return_call $self (i64.sub (local.get 0) (i64.const 1)) (local.get 2) (local.get 1)))

  ;; These take different amounts of stack for their arguments.
  (func $few (export "wide") (param i64) (result i64)
    (if (i64.eqz (local.get 0)) (then (return (i64.const 42))))
    (@metadata.code.instr_freq (never_opt))
    (return_call $many (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0)
      (local.get 0) (local.get 0) (local.get 0) (local.get 0) (i64.const 1)))
  (func $many (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64) (result i64)
    (@metadata.code.instr_freq (never_opt))
    (return_call $few (i64.sub (local.get 8) (local.get 9)))))

(assert_return (invoke "mutual" (i64.const 4_000_000) (i64.const 0)) (i64.const 6_000_000))
(assert_return (invoke "dispatch" (i64.const 2_000_000) (i64.const 0)) (i64.const 6_000_000))
(assert_return (invoke "not last" (i64.const 2_000_000) (i64.const 0)) (i64.const 6_001_000))
(assert_return (invoke "self" (i64.const 4_000_001) (i64.const 1) (i64.const 2)) (i64.const 2))
(assert_return (invoke "wide" (i64.const 2_000_000)) (i64.const 42))
