;; A call through a known slot of a constant table is direct, unless it must trap.
;; $matching lacks CallIndirect
;; $mismatching has CallIndirect
;; run matching() = 7
;; run mismatching() traps indirect call type mismatch
(module
  (table funcref (elem $seven))
  (func $seven (result i32) (i32.const 7))
  (func $matching (export "matching") (result i32) (call_indirect (result i32) (i32.const 0)))
  (func $mismatching (export "mismatching") (call_indirect (i32.const 0))))
