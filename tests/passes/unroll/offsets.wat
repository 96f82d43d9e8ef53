;; Addresses become static offsets from one pointer, unless they wrap before the loop ends.
;; $up has Store(u8 +3)
;; $down has Store(u8 +3)
;; run up(-21, 40) = 820
;; run peek(-1) = 20
;; run peek(0) = 19
;; run up(100, 40) = 820
;; run peek(139) = 1
;; run down(21, 40) = 820
;; run peek(0) = 19
;; run peek(-1) = 18
;; run down(239, 40) = 820
;; run peek(200) = 1
;; run peek(199) = 0
(module
  (memory 65536)
  (func $up (export "up") (param $p i32) (param $n i32) (result i32) (local $sum i32)
    (loop $next
      (i32.store8 (local.get $p) (local.get $n))
      (local.set $sum (i32.add (local.get $sum) (i32.load8_u (local.get $p))))
      (local.set $p (i32.add (local.get $p) (i32.const 1)))
      (global.set $last (local.get $p))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum))
  (func $down (export "down") (param $p i32) (param $n i32) (result i32) (local $sum i32)
    (loop $next
      (i32.store8 (local.get $p) (local.get $n))
      (local.set $sum (i32.add (local.get $sum) (i32.load8_u (local.get $p))))
      (local.set $p (i32.sub (local.get $p) (i32.const 1)))
      (global.set $last (local.get $p))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum))
  (global $last (export "last") (mut i32) (i32.const 0))
  (func (export "peek") (param i32) (result i32) (i32.load8_u (local.get 0))))
