;; A call through an immutable field of a constant struct is a direct call.
;; $method lacks CallIndirect
;; $method lacks FieldGet
;; run method(4) = 8
(module
  (type $f (func (param i32) (result i32)))
  (type $vtable (struct (field i32) (field (ref $f))))
  (global $vtable (ref $vtable) (struct.new $vtable (i32.const 0) (ref.func $double)))
  (func $double (type $f) (i32.add (local.get 0) (local.get 0)))
  (func $method (export "method") (type $f)
    (@metadata.code.instr_freq (never_opt))
    (call_ref $f (local.get 0) (struct.get $vtable 1 (global.get $vtable)))))
