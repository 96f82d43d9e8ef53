;; Structs that stay in their function become values, also in loops and inside one another.
;; $counter lacks NewStruct
;; $nested lacks NewStruct
;; $carried lacks NewStruct
;; $stored has 1 x NewStruct
;; $aliased has NewStruct
;; run counter(300) = 44
;; run nested(5) = 6
;; run carried(4) = 10
;; run stored(3) = 3
;; run aliased(0) = 1
;; run aliased(1) = 9
(module
  (type $byte (struct (field (mut i8))))
  (type $box (struct (field (mut i32))))
  (type $outer (struct (field (mut (ref $box)))))
  (global $kept (mut anyref) (ref.null any))
  (func $counter (export "counter") (param $n i32) (result i32) (local $count (ref $byte))
    (local.set $count (struct.new_default $byte))
    (loop $next
      (struct.set $byte 0 (local.get $count) (i32.add (struct.get_u $byte 0 (local.get $count)) (i32.const 1)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (struct.get_u $byte 0 (local.get $count)))
  (func $nested (export "nested") (param $n i32) (result i32) (local $outer (ref $outer))
    (local.set $outer (struct.new $outer (struct.new $box (local.get $n))))
    (if (local.get $n) (then (struct.set $box 0 (struct.get $outer 0 (local.get $outer)) (i32.const 6))))
    (struct.get $box 0 (struct.get $outer 0 (local.get $outer))))
  (func $carried (export "carried") (param $n i32) (result i32) (local $sum (ref $box))
    (local.set $sum (struct.new $box (i32.const 0)))
    (loop $next
      (local.set $sum (struct.new $box (i32.add (struct.get $box 0 (local.get $sum)) (local.get $n))))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (struct.get $box 0 (local.get $sum)))
  (func $stored (export "stored") (param $n i32) (result i32) (local $box (ref $box))
    (global.set $kept (local.tee $box (struct.new $box (local.get $n))))
    (struct.get $box 0 (local.get $box)))
  (func $aliased (export "aliased") (param $same i32) (result i32) (local $box (ref $box))
    (local.set $box (struct.new $box (i32.const 1)))
    (struct.set $box 0
      (if (result (ref $box)) (local.get $same) (then (local.get $box)) (else (struct.new_default $box)))
      (i32.const 9))
    (struct.get $box 0 (local.get $box))))
