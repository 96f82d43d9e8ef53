;; An index that counts up from zero to the length needs no check, wherever the loop tests it.
;; $top lacks ArrayOutOfBounds
;; $bottom lacks ArrayOutOfBounds
;; $from_anywhere has ArrayOutOfBounds
;; run all(0) = 18
;; run all(-1) traps out of bounds array access
(module
  (type $words (array i32))
  (func $top (export "top") (param $a (ref $words)) (result i32) (local $i i32) (local $sum i32)
    (loop $next
      (if (i32.lt_s (local.get $i) (array.len (local.get $a)))
        (then
          (local.set $sum (i32.add (local.get $sum) (array.get $words (local.get $a) (local.get $i))))
          (local.set $i (i32.add (local.get $i) (i32.const 1)))
          (br $next))))
    (local.get $sum))
  (func $bottom (export "bottom") (param $a (ref $words)) (result i32) (local $i i32) (local $sum i32)
    (if (array.len (local.get $a))
      (then
        (loop $next
          (local.set $sum (i32.add (local.get $sum) (array.get $words (local.get $a) (local.get $i))))
          (br_if $next
            (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (array.len (local.get $a)))))))
    (local.get $sum))
  (func $from_anywhere (export "from_anywhere") (param $a (ref $words)) (param $i i32) (result i32)
    (local $sum i32)
    (loop $next
      (if (i32.lt_s (local.get $i) (array.len (local.get $a)))
        (then
          (local.set $sum (i32.add (local.get $sum) (array.get $words (local.get $a) (local.get $i))))
          (local.set $i (i32.add (local.get $i) (i32.const 1)))
          (br $next))))
    (local.get $sum))
  (func (export "all") (param $first i32) (result i32) (local $a (ref $words))
    (call $top (local.tee $a (array.new $words (i32.const 2) (i32.const 3))))
    (i32.add (call $bottom (local.get $a)))
    (i32.add (call $from_anywhere (local.get $a) (local.get $first)))))
