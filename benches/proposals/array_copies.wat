;; Grows lists by doubling and joins strings, as collection libraries do: `array.copy` of references
;; and of bytes, mostly short, with element loops between.
(module
  (type $string (array (mut i8)))
  (type $list (array (mut (ref null $string))))

  (func $join (param $left (ref null $string)) (param $right (ref null $string)) (result (ref $string))
    (local $both (ref $string))
    (local.set $both
      (array.new_default $string (i32.add (array.len (local.get $left)) (array.len (local.get $right)))))
    (array.copy $string $string (local.get $both) (i32.const 0)
      (local.get $left) (i32.const 0) (array.len (local.get $left)))
    (array.copy $string $string (local.get $both) (array.len (local.get $left))
      (local.get $right) (i32.const 0) (array.len (local.get $right)))
    (local.get $both))

  (func $doubled (param $old (ref $list)) (result (ref $list)) (local $new (ref $list))
    (local.set $new (array.new_default $list (i32.shl (array.len (local.get $old)) (i32.const 1))))
    (array.copy $list $list (local.get $new) (i32.const 0)
      (local.get $old) (i32.const 0) (array.len (local.get $old)))
    (local.get $new))

  (func $sum (param $text (ref null $string)) (result i32) (local $i i32) (local $sum i32)
    (block $done
      (loop $next
        (br_if $done (i32.ge_s (local.get $i) (array.len (local.get $text))))
        (local.set $sum (i32.add (local.get $sum) (array.get_u $string (local.get $text) (local.get $i))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next)))
    (local.get $sum))

  (func $round (param $seed i32) (result i32) (local $words (ref $list)) (local $n i32)
    (local.set $words
      (array.new $list (array.new $string (local.get $seed) (i32.const 5)) (i32.const 2)))
    (local.set $n (i32.const 2))
    (loop $append
      (if (i32.eq (local.get $n) (array.len (local.get $words)))
        (then (local.set $words (call $doubled (local.get $words)))))
      (array.set $list (local.get $words) (local.get $n)
        (call $join
          (array.get $list (local.get $words) (i32.shr_u (local.get $n) (i32.const 1)))
          (array.new $string (local.get $n) (i32.and (local.get $n) (i32.const 15)))))
      (br_if $append (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 500))))
    (call $sum (array.get $list (local.get $words) (i32.rem_u (local.get $seed) (i32.const 500)))))

  (func (export "run") (result i64) (local $seed i32) (local $sum i64)
    (local.set $seed (i32.const 30000))
    (loop $again
      (local.set $sum (i64.add (local.get $sum) (i64.extend_i32_u (call $round (local.get $seed)))))
      (br_if $again (local.tee $seed (i32.sub (local.get $seed) (i32.const 1)))))
    (local.get $sum)))
