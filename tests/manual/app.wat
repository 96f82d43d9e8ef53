;; Stands for the reader's own program: a command that takes any arguments, and a library too.
(module
  (memory (export "memory") 1)
  (func $parse (export "parse") (param $word i32) (result i32)
    (i32.add (i32.mul (i32.load (i32.const 0)) (i32.const 31)) (local.get $word)))
  (func $sum (export "sum") (param $count i32) (result i32)
    (loop $next
      (i32.store (i32.const 0) (call $parse (local.get $count)))
      (@metadata.code.branch_hint "\01")
      (br_if $next (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
    (i32.load (i32.const 0)))
  (func $main (export "_start")
    (; work ;)
    (drop (call $sum (i32.const 1000)))))
