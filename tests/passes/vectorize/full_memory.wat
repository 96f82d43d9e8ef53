;; In a memory of 4 GiB a pointer wraps without a trap, which a vector access would not do.
;; $fill has Store(u128
;; run fill(-201, 400, 1)
;; run peek(-1) = 1
;; run peek(198) = 1
;; run peek(199) = 0
;; run fill(-400, 400, 2)
;; run peek(-400) = 2
;; run peek(-1) = 2
;; run peek(0) = 1
(module
  (memory 65536)
  (func $fill (export "fill") (param $p i32) (param $n i32) (param $byte i32)
    (loop $next
      (i32.store8 (local.get $p) (local.get $byte))
      (local.set $p (i32.add (local.get $p) (i32.const 1)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
  (func (export "peek") (param i32) (result i32) (i32.load8_u (local.get 0))))
