;; `never_opt` keeps even a call that is larger than its callee.
;; $plain lacks Call
;; $never has Call
;; run plain(5) = 25
;; run never(5) = 25
(module
  (func $square (param i32) (result i32) (i32.mul (local.get 0) (local.get 0)))
  (func $plain (export "plain") (param i32) (result i32)
    local.get 0
    call $square)
  (func $never (export "never") (param i32) (result i32)
    local.get 0
    (@metadata.code.instr_freq (never_opt))
    call $square))
