(module
  (memory 1)
  (data (i32.const 0) "sealift")
  (func $peek (export "peek") (param i32) (result i32)
    (i32.load8_u (local.get 0))))
