;; Without hints, a path to a trap moves out of line, and the only exit of a loop does not.
;; $checked has 1 x deferred
;; $countdown lacks deferred
;; run checked(1) traps unreachable
;; run countdown(3) = 0
(module
  (func $checked (export "checked") (param i32) (if (local.get 0) (then (unreachable))))
  (func $countdown (export "countdown") (param $n i32) (result i32)
    (loop $next (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $n)))
