(module
  (import "host" "back" (func $back (param i32)))
  (import "host" "fails" (global $fails i32))
  (type $bytes (array i8))
  (tag $oops (param (ref $bytes)))

  (func $throw (export "throw") (throw $oops (array.new $bytes (i32.const 7) (i32.const 100_000))))
  ;; The last byte of the exception that the host passes on, or 0.
  (func (export "catch") (param i32) (result i32)
    (block $caught (result (ref $bytes))
      (try_table (catch $oops $caught) (call $back (local.get 0)))
      (return (i32.const 0)))
    (array.get_u $bytes (i32.const 99_999)))
  (func $start (if (global.get $fails) (then (call $throw))))
  (start $start))
