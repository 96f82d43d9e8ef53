;; A new struct that meets one from elsewhere is replaced only if that one cannot be null or change.
;; $immutable lacks NewStruct
;; $nullable has NewStruct
;; $mutable has NewStruct
;; run all(0) = 21
;; run all(1) traps null structure reference
(module
  (type $value (struct (field i32)))
  (type $cell (struct (field (mut i32))))
  (func $immutable (export "immutable") (param (ref $value) i32) (result i32)
    (struct.get $value 0
      (if (result (ref $value)) (local.get 1) (then (local.get 0)) (else (struct.new $value (i32.const 5))))))
  (func $nullable (export "nullable") (param (ref null $value) i32) (result i32)
    (struct.get $value 0
      (if (result (ref null $value)) (local.get 1) (then (local.get 0)) (else (struct.new $value (i32.const 7))))))
  (func $mutable (export "mutable") (param (ref $cell) i32) (result i32)
    (struct.set $cell 0
      (if (result (ref $cell)) (local.get 1) (then (struct.new_default $cell)) (else (local.get 0)))
      (i32.const 9))
    (struct.get $cell 0 (local.get 0)))
  (func (export "all") (param i32) (result i32)
    (call $immutable (struct.new $value (i32.const 1)) (local.get 0))
    (i32.add (call $nullable (ref.null none) (local.get 0)))
    (i32.add (call $mutable (struct.new_default $cell) (local.get 0)))))
