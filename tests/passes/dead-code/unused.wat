;; A value that only feeds itself goes, and so does an empty branch. A load may trap, so it stays.
;; $cycle lacks GlobalGet
;; $cycle lacks Mul
;; $empty_branch lacks If
;; $unused_load has Load
;; run cycle(3) = 0
;; run empty_branch(1) = 1
;; run unused_load(65536) traps out of bounds memory access
(module
  (memory 1)
  (global $g (mut i32) (i32.const 3))
  (func (export "set") (global.set $g (i32.const 4)))
  (func $cycle (export "cycle") (param $n i32) (result i32) (local $unused i32)
    (loop $next
      (local.set $unused (i32.mul (local.get $unused) (global.get $g)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $n))
  (func $empty_branch (export "empty_branch") (param i32) (result i32)
    (if (local.get 0) (then (drop (global.get $g))))
    (local.get 0))
  (func $unused_load (export "unused_load") (param i32) (drop (i32.load (local.get 0)))))
