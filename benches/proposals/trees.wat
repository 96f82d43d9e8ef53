;; Builds and walks many short-lived binary trees while a large one stays alive.
(module
  (type $node (struct (field $left (ref null $node)) (field $right (ref null $node))))

  (func $build (param $depth i32) (result (ref $node))
    (if (result (ref $node)) (local.get $depth)
      (then
        (struct.new $node
          (call $build (i32.sub (local.get $depth) (i32.const 1)))
          (call $build (i32.sub (local.get $depth) (i32.const 1)))))
      (else (struct.new_default $node))))

  (func $count (param $tree (ref null $node)) (result i64)
    (if (result i64) (ref.is_null (struct.get $node $left (local.get $tree)))
      (then (i64.const 1))
      (else
        (i64.add (i64.const 1)
          (i64.add
            (call $count (struct.get $node $left (local.get $tree)))
            (call $count (struct.get $node $right (local.get $tree))))))))

  (func $churn (param $depth i32) (param $trees i32) (result i64) (local $sum i64)
    (loop $next
      (local.set $sum (i64.add (local.get $sum) (call $count (call $build (local.get $depth)))))
      (br_if $next (local.tee $trees (i32.sub (local.get $trees) (i32.const 1)))))
    (local.get $sum))

  (func (export "run") (result i64)
    (local $lasting (ref null $node)) (local $depth i32) (local $sum i64)
    (local.set $lasting (call $build (i32.const 16)))
    (local.set $depth (i32.const 4))
    (loop $deeper
      (local.set $sum
        (i64.add (local.get $sum)
          (call $churn (local.get $depth) (i32.shr_u (i32.const 0x800000) (local.get $depth)))))
      (local.set $depth (i32.add (local.get $depth) (i32.const 2)))
      (br_if $deeper (i32.le_u (local.get $depth) (i32.const 16))))
    (i64.add (local.get $sum) (call $count (local.get $lasting)))))
