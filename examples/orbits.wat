;; Follows the orbits of numbers under a rule, which it calls through a table as C++ calls a virtual
;; method. The compiler cannot know which rule will be asked for, but a profile tells it.
;;
;;     sealift run --invoke steps examples/orbits.wat 0 100000
(module
  (type $rule (func (param i64) (result i64)))
  (table (export "rules") funcref (elem $collatz $halve))

  ;; Halves an even number, and takes an odd one to 3n + 1.
  (func $collatz (type $rule)
    (select
      (i64.add (i64.mul (local.get 0) (i64.const 3)) (i64.const 1))
      (i64.shr_u (local.get 0) (i64.const 1))
      (i32.wrap_i64 (i64.and (local.get 0) (i64.const 1)))))

  (func $halve (type $rule)
    (i64.shr_u (local.get 0) (i64.const 1)))

  ;; How many steps of a rule it takes to bring each number up to `last` down to 1.
  (func $steps (export "steps") (param $rule i32) (param $last i64) (result i64)
    (local $number i64) (local $total i64)
    (loop $orbits
      (if (i64.le_s (local.get $last) (i64.const 1))
        (then (return (local.get $total))))
      (local.set $number (local.get $last))
      (loop $orbit
        (local.set $total (i64.add (local.get $total) (i64.const 1)))
        (local.set $number (call_indirect (type $rule) (local.get $number) (local.get $rule)))
        (br_if $orbit (i64.gt_u (local.get $number) (i64.const 1))))
      (local.set $last (i64.sub (local.get $last) (i64.const 1)))
      (br $orbits))
    unreachable))
