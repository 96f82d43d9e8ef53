;; Both `never_opt` and `always_opt` keep an unlikely block in line.
;; $unlikely has 1 x deferred
;; $never lacks deferred
;; $always lacks deferred
;; run unlikely(1) = 7
;; run unlikely(0) = 9
;; run never(1) = 7
;; run never(0) = 9
;; run always(1) = 7
;; run always(0) = 9
(module
  (func $unlikely (export "unlikely") (param i32) (result i32)
    local.get 0
    (@metadata.code.branch_hint "\00")
    if
      i32.const 7
      return
    end
    i32.const 9)
  (func $never (export "never") (param i32) (result i32)
    local.get 0
    (@metadata.code.branch_hint "\00")
    if
      (@metadata.code.instr_freq (never_opt))
      i32.const 7
      return
    end
    i32.const 9)
  (func $always (export "always") (param i32) (result i32)
    local.get 0
    (@metadata.code.branch_hint "\00")
    if
      (@metadata.code.instr_freq (always_opt))
      i32.const 7
      return
    end
    i32.const 9))
