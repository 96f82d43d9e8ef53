;; A global's value is forgotten at a call, and at the head of a loop that writes it.
;; $straight lacks GlobalGet
;; $across_call has 1 x GlobalGet
;; $in_loop has 1 x GlobalGet
;; run straight(3) = 3
;; run across_call(3) = 8
;; run in_loop(3) = 6
(module
  (global $g (mut i32) (i32.const 0))
  (func $clobber (global.set $g (i32.const 8)))
  (func $straight (export "straight") (param i32) (result i32)
    (global.set $g (local.get 0))
    (global.get $g))
  (func $across_call (export "across_call") (param i32) (result i32)
    (global.set $g (local.get 0))
    (@metadata.code.instr_freq (never_opt))
    (call $clobber)
    (global.get $g))
  (func $in_loop (export "in_loop") (param $n i32) (result i32)
    (global.set $g (i32.const 0))
    (loop $next
      (global.set $g (i32.add (global.get $g) (local.get $n)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (global.get $g)))
