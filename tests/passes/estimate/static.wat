;; Without hints, traps are taken not to happen and loops to repeat. A hint is kept.
;; $checked has b2 (0.00%), b1 (100.00%)
;; $countdown has frequency 12
;; $hinted lacks (0.00%)
;; run checked(0) = 1
;; run checked(1) traps unreachable
;; run countdown(3) = 0
;; run hinted(0) = 1
(module
  (func $checked (export "checked") (param i32) (result i32)
    (if (local.get 0) (then (unreachable)))
    (i32.const 1))
  (func $countdown (export "countdown") (param $n i32) (result i32)
    (loop $next (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $n))
  (func $hinted (export "hinted") (param i32) (result i32)
    (local.get 0)
    (@metadata.code.branch_hint "\01")
    if unreachable end
    (i32.const 1)))
