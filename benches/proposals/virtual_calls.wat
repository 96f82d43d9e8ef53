;; Calls methods through vtables as object-oriented languages do: each method casts its receiver,
;; and small results are objects too. Seven in ten shapes are rectangles.
(module
  (type $size (struct (field $width i32) (field $height i32)))
  (rec
    (type $measure (func (param (ref $shape)) (result (ref $size))))
    (type $resize (func (param (ref $shape) i32)))
    (type $vtable (struct (field $measure (ref $measure)) (field $resize (ref $resize))))
    (type $shape (sub (struct (field $vtable (ref $vtable))))))
  (type $polygon (sub $shape (struct (field (ref $vtable)) (field $width (mut i32)))))
  (type $rectangle
    (sub $polygon (struct (field (ref $vtable)) (field (mut i32)) (field $height (mut i32)))))
  (type $circle (sub $shape (struct (field (ref $vtable)) (field $radius (mut i64)))))
  (type $list (array (mut anyref)))

  (global $rectangles (ref $vtable)
    (struct.new $vtable (ref.func $measure_rectangle) (ref.func $resize_polygon)))
  (global $squares (ref $vtable)
    (struct.new $vtable (ref.func $measure_square) (ref.func $resize_polygon)))
  (global $circles (ref $vtable)
    (struct.new $vtable (ref.func $measure_circle) (ref.func $resize_circle)))

  (func $measure_rectangle (type $measure) (local $this (ref $rectangle))
    (local.set $this (ref.cast (ref $rectangle) (local.get 0)))
    (struct.new $size
      (struct.get $polygon $width (local.get $this))
      (struct.get $rectangle $height (local.get $this))))
  (func $measure_square (type $measure) (local $side i32)
    (local.set $side (struct.get $polygon $width (ref.cast (ref $polygon) (local.get 0))))
    (struct.new $size (local.get $side) (local.get $side)))
  (func $measure_circle (type $measure) (local $side i32)
    (local.set $side
      (i32.shl
        (i32.wrap_i64 (struct.get $circle $radius (ref.cast (ref $circle) (local.get 0))))
        (i32.const 1)))
    (struct.new $size (local.get $side) (local.get $side)))
  (func $resize_polygon (type $resize)
    (struct.set $polygon $width (ref.cast (ref $polygon) (local.get 0)) (local.get 1)))
  (func $resize_circle (type $resize)
    (struct.set $circle $radius (ref.cast (ref $circle) (local.get 0))
      (i64.extend_i32_u (local.get 1))))

  (func $make (param $n i32) (result (ref $shape)) (local $digit i32)
    (local.set $digit (i32.rem_u (local.get $n) (i32.const 10)))
    (if (i32.lt_u (local.get $digit) (i32.const 7))
      (then (return (struct.new $rectangle (global.get $rectangles) (local.get $n) (i32.const 3)))))
    (if (i32.lt_u (local.get $digit) (i32.const 9))
      (then (return (struct.new $polygon (global.get $squares) (local.get $n)))))
    (struct.new $circle (global.get $circles) (i64.extend_i32_u (local.get $n))))

  (func $visit (param $shapes (ref $list)) (result i64)
    (local $i i32) (local $shape (ref $shape)) (local $size (ref $size)) (local $area i32)
    (local $sum i64)
    (block $done
      (loop $next
        (br_if $done (i32.ge_s (local.get $i) (array.len (local.get $shapes))))
        (local.set $shape (ref.cast (ref $shape) (array.get $list (local.get $shapes) (local.get $i))))
        (local.set $size
          (call_ref $measure (local.get $shape)
            (struct.get $vtable $measure (struct.get $shape $vtable (local.get $shape)))))
        (local.set $area
          (i32.mul (struct.get $size $width (local.get $size)) (struct.get $size $height (local.get $size))))
        (call_ref $resize (local.get $shape)
          (i32.and (i32.add (local.get $area) (local.get $i)) (i32.const 1023))
          (struct.get $vtable $resize (struct.get $shape $vtable (local.get $shape))))
        (if (ref.test (ref $polygon) (local.get $shape))
          (then (local.set $sum (i64.add (local.get $sum) (i64.extend_i32_u (local.get $area))))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next)))
    (local.get $sum))

  (func (export "run") (result i64) (local $shapes (ref $list)) (local $i i32) (local $sum i64)
    (local.set $shapes (array.new_default $list (i32.const 1000)))
    (loop $fill
      (array.set $list (local.get $shapes) (local.get $i) (call $make (local.get $i)))
      (br_if $fill (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 1000))))
    (local.set $i (i32.const 80000))
    (loop $again
      (local.set $sum (i64.add (local.get $sum) (call $visit (local.get $shapes))))
      (br_if $again (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
    (local.get $sum)))
