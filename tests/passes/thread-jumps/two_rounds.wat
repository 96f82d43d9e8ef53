;; The first round leaves `$resumed` only its first value, which takes the inner loop away and
;; replaces its phi. The second must see the replacement when it threads the two entries.
;; $start lacks Switch
;; run start(0, 5) = 12
;; run start(1, 5) = 10
(module
  (func $start (export "start") (param $skip i32) (param $x i32) (result i32) (local $state i32) (local $resumed i32)
    (local.set $state (if (result i32) (local.get $skip) (then (i32.const 1)) (else (i32.const 0))))
    (loop $dispatch
      (block $second
        (block $first (br_table $first $second (local.get $state)))
        (loop $repeat
          (local.set $x (i32.add (local.get $x) (i32.const 1)))
          (br_if $repeat (local.get $resumed)))
        (local.set $resumed (i32.const 1))
        (local.set $state (i32.const 1))
        (br $dispatch))
      (local.set $x (i32.shl (local.get $x) (i32.const 1))))
    (local.get $x)))
