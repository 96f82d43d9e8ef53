;; A bytecode interpreter in which each instruction's function tail-calls the next one's.
(module
  (type $handler (func (param i32 i64 i64 i32) (result i64)))
  (table funcref (elem $add $multiply $shift $swap $increment $repeat))
  (memory 1)
  (data (i32.const 1) "\04\00\01\02\03\00\04\02\01\03\00\05")

  (func $next (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (return_call_indirect (type $handler)
      (local.tee $pc (i32.add (local.get $pc) (i32.const 1)))
      (local.get $a) (local.get $b) (local.get $fuel)
      (i32.load8_u (local.get $pc))))

  (func $add (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (local.set $a (i64.add (local.get $a) (local.get $b)))
    (return_call $next (local.get $pc) (local.get $a) (local.get $b) (local.get $fuel)))

  (func $multiply (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (local.set $a (i64.mul (local.get $a) (i64.const 6364136223846793005)))
    (return_call $next (local.get $pc) (local.get $a) (local.get $b) (local.get $fuel)))

  (func $shift (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (local.set $a (i64.xor (local.get $a) (i64.shr_u (local.get $a) (i64.const 31))))
    (return_call $next (local.get $pc) (local.get $a) (local.get $b) (local.get $fuel)))

  (func $swap (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (local.get $a) (local.set $a (local.get $b)) (local.set $b)
    (return_call $next (local.get $pc) (local.get $a) (local.get $b) (local.get $fuel)))

  (func $increment (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (local.set $b (i64.add (local.get $b) (i64.const 1)))
    (return_call $next (local.get $pc) (local.get $a) (local.get $b) (local.get $fuel)))

  (func $repeat (type $handler) (param $pc i32) (param $a i64) (param $b i64) (param $fuel i32) (result i64)
    (if (i32.eqz (local.tee $fuel (i32.sub (local.get $fuel) (i32.const 1))))
      (then (return (local.get $a))))
    (local.set $pc (i32.const 0))
    (return_call $next (local.get $pc) (local.get $a) (local.get $b) (local.get $fuel)))

  (func $run (export "run") (result i64)
    (call $next (i32.const 0) (i64.const 1) (i64.const 2) (i32.const 10_000_000)))

  (func (export "_start") (drop (call $run))))
