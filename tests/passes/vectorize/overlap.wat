;; A body that is already unrolled becomes vectors. Where the arrays overlap so that a load needs
;; an earlier store, or a store would trap, the scalar loop does all the work.
;; $increment has i32x4 = Add
;; run increment(1024, 0, 400)
;; run peek(1420) = 1
;; run peek(1424) = 0
;; run increment(4100, 4096, 400)
;; run peek(4496) = 100
;; run increment(65200, 0, 400) traps out of bounds memory access
;; run peek(65532) = 1
(module
  (memory 1)
  (func $increment (export "increment") (param $to i32) (param $from i32) (param $bytes i32)
    (loop $next
      (i32.store (local.get $to) (i32.add (i32.load (local.get $from)) (i32.const 1)))
      (i32.store offset=4 (local.get $to) (i32.add (i32.load offset=4 (local.get $from)) (i32.const 1)))
      (local.set $to (i32.add (local.get $to) (i32.const 8)))
      (local.set $from (i32.add (local.get $from) (i32.const 8)))
      (br_if $next (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 8))))))
  (func (export "peek") (param i32) (result i32) (i32.load (local.get 0))))
