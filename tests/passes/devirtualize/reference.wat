;; The hinted target of a `call_ref` is tested for by comparing references.
;; $apply has 1 x FunctionRef(0)
;; $apply has 1 x CallIndirect
;; run pick(0) = 49
;; run pick(1) = 14
(module
  (type $f (func (param i32) (result i32)))
  (func $double (type $f) (i32.add (local.get 0) (local.get 0)))
  (func $square (type $f) (i32.mul (local.get 0) (local.get 0)))
  (elem declare func $double $square)
  (func $apply (export "apply") (param (ref null $f)) (result i32)
    i32.const 7
    local.get 0
    (@metadata.code.call_targets (target $double 0.8))
    call_ref $f)
  (func (export "pick") (param i32) (result i32)
    (call $apply (select (result (ref $f)) (ref.func $double) (ref.func $square) (local.get 0)))))
