;; Each hinted target gets a test and a direct call. A target of another type is passed over, and
;; every other slot still behaves as it did.
;; $constant has 2 x Compare(Eq)
;; $constant has 1 x CallIndirect
;; $constant lacks Call(2)
;; $mutable has 1 x TableHolds
;; run constant(0) = 14
;; run constant(1) = 8
;; run constant(2) traps indirect call type mismatch
;; run constant(3) traps undefined element
;; run mutable(0) = 14
;; run mutable(1) = 8
;; run mutable(2) traps uninitialized element
;; run mutable(3) traps undefined element
(module
  (type $step (func (param i32) (result i32)))
  (table $fixed funcref (elem $double $increment $other))
  (table $open (export "table") 3 funcref)
  (elem (table $open) (i32.const 0) func $double $increment)
  (func $double (type $step) (i32.shl (local.get 0) (i32.const 1)))
  (func $increment (type $step) (i32.add (local.get 0) (i32.const 1)))
  (func $other)
  (func $constant (export "constant") (param i32) (result i32)
    (i32.const 7) (local.get 0)
    (@metadata.code.call_targets (target $double 0.4) (target $other 0.3) (target $increment 0.25))
    call_indirect $fixed (type $step))
  (func $mutable (export "mutable") (param i32) (result i32)
    (i32.const 7) (local.get 0)
    (@metadata.code.call_targets (target $double 0.9))
    call_indirect $open (type $step)))
