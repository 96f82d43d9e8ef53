;; A short copy becomes loads and stores. It may overlap, and writes nothing if it traps.
;; $copy lacks MemoryCopy
;; $copy has 2 x Store
;; run copy(65532, 0) traps out of bounds memory access
;; run peek(65532) = 0
;; run copy(1, 0)
;; run peek(5) = 5
(module
  (memory 1)
  (data (i32.const 0) "\01\02\03\04\05\06")
  (func $copy (export "copy") (param $to i32) (param $from i32)
    (memory.copy (local.get $to) (local.get $from) (i32.const 6)))
  (func (export "peek") (param i32) (result i32) (i32.load8_u (local.get 0))))
