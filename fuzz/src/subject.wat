;; A place for every kind of hint, in little code. Each call ends soon, whatever its arguments.
(module
  (type $step (func (param i32) (result i32)))
  (import "host" "exchange" (func $exchange (type $step)))
  (memory (export "memory") 1)
  (global $calls (export "calls") (mut i32) (i32.const 0))
  (table funcref (elem $double $halve $exchange $forward))
  (func $double (type $step) (i32.shl (local.get 0) (i32.const 1)))
  (func $halve (type $step)
    (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
    (if (i32.and (local.get 0) (i32.const 1)) (then (return (call $exchange (local.get 0)))))
    (i32.div_s (local.get 0) (i32.const 2)))
  (func $forward (type $step)
    (return_call_indirect (type $step) (local.get 0) (i32.and (local.get 0) (i32.const 1))))
  (func $run (export "run") (param $x i32) (param $slot i32) (result i32) (local $i i32)
    (loop $next
      (block $done
        (block $direct
          (block $indirect
            (br_table $indirect $indirect $direct $done (i32.and (local.get $x) (i32.const 3))))
          (local.set $x
            (call_indirect (type $step) (local.get $x) (i32.and (local.get $slot) (i32.const 3))))
          (br $done))
        (local.set $x (call $halve (local.get $x))))
      (local.set $x (i32.add (local.get $x) (local.get $i)))
      (br_if $next
        (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 50))))
    (local.get $x))
  (func (export "fill") (param $x i32) (local $i i32)
    (loop $next
      (i32.store8 offset=256 (local.get $i) (i32.add (local.get $i) (local.get $x)))
      (br_if $next
        (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 100))))))
