;; A loop without a counted exit is unrolled, with all of its tests, only under `always_opt`.
;; $plain has 1 x If
;; $always has 4 x If
;; run plain(255) = 8
;; run always(1) = 1
;; run always(7) = 3
;; run always(31) = 5
;; run always(-1) = 32
(module
  (func $plain (export "plain") (param $x i32) (result i32) (local $count i32)
    loop $next
      (local.set $count (i32.add (local.get $count) (i32.const 1)))
      (br_if $next (local.tee $x (i32.shr_u (local.get $x) (i32.const 1))))
    end
    (local.get $count))
  (func $always (export "always") (param $x i32) (result i32) (local $count i32)
    (@metadata.code.instr_freq (always_opt))
    loop $next
      (local.set $count (i32.add (local.get $count) (i32.const 1)))
      (br_if $next (local.tee $x (i32.shr_u (local.get $x) (i32.const 1))))
    end
    (local.get $count)))
