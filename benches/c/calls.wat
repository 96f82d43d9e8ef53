(module
  (import "host" "next" (func $next (param i32) (result i32)))
  (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))
  (func (export "call_out") (param $count i32) (result i32) (local $value i32)
    (loop $again
      (br_if $again (i32.lt_u (local.tee $value (call $next (local.get $value))) (local.get $count))))
    (local.get $value)))
