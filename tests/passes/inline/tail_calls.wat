;; An inlined tail call stays one only where nothing follows it. A function's own becomes a loop.
;; $last has Call(0) v1 #[never_opt] tail
;; $not_last has Call(0)
;; $not_last lacks tail
;; $countdown lacks Call
;; run last(3) = 16
;; run not_last(3) = 17
;; run countdown(5000000) = 7
(module
  (func $square (param i32) (result i32) (i32.mul (local.get 0) (local.get 0)))
  (func $forward (param i32) (result i32)
    (i32.add (local.get 0) (i32.const 1))
    (@metadata.code.instr_freq (never_opt))
    return_call $square)
  (func $last (export "last") (param i32) (result i32) (return_call $forward (local.get 0)))
  (func $not_last (export "not_last") (param i32) (result i32)
    (i32.add (call $forward (local.get 0)) (i32.const 1)))
  (func $countdown (export "countdown") (param i32) (result i32)
    (if (i32.eqz (local.get 0)) (then (return (i32.const 7))))
    (return_call $countdown (i32.sub (local.get 0) (i32.const 1)))))
