;; An unrolled loop that traps has written exactly what the original would have.
;; $fill has 2 x LoopBegin
;; run fill(65525, 65600) traps out of bounds memory access
;; run peek(65535) = 1
;; run peek(65524) = 0
(module
  (memory 1)
  (func $fill (export "fill") (param $p i32) (param $end i32)
    (loop $next
      (i32.store8 (local.get $p) (i32.clz (i32.or (local.get $p) (i32.const 0x40000000))))
      (br_if $next (i32.ne (local.tee $p (i32.add (local.get $p) (i32.const 1))) (local.get $end)))))
  (func (export "peek") (param i32) (result i32) (i32.load8_u (local.get 0))))
