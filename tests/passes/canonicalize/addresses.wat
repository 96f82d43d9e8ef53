;; A constant moves into an access's offset only where the sum cannot wrap.
;; $bounded has Load(u8 +4)
;; $wrapping has Load(u8 +0)
;; run bounded(257) = 6
;; run wrapping(-3) = 2
(module
  (memory 1)
  (data (i32.const 0) "\01\02\03\04\05\06")
  (func $bounded (export "bounded") (param i32) (result i32)
    (i32.load8_u (i32.add (i32.and (local.get 0) (i32.const 255)) (i32.const 4))))
  (func $wrapping (export "wrapping") (param i32) (result i32)
    (i32.load8_u (i32.add (local.get 0) (i32.const 4)))))
