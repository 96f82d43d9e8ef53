(module
  (import "library" "memory" (memory 1))
  (import "library" "unbox" (func $unbox (param (ref $box)) (result i32)))
  (import "host" "swap" (func $swap (param i64 f32) (result f32 i64)))
  (import "host" "swap" (func $again (param i64 f32) (result f32 i64)))
  (type $box (struct (field i32)))
  (func (export "divide") (result i32) (call $unbox (struct.new $box (i32.load (i32.const 8)))))
  (func (export "swap") (param i64 f32) (result f32 i64) (call $again (local.get 0) (local.get 1))))
