;; A block moves out of line if its frequency is low, and stays if it is not.
;; $rare has 1 x deferred
;; $common lacks deferred
;; run rare(1) = 7
;; run rare(0) = 9
;; run common(1) = 7
;; run common(0) = 9
(module
  (func $rare (export "rare") (param i32) (result i32)
    local.get 0
    if
      (@metadata.code.instr_freq (freq 0.001))
      i32.const 7
      return
    end
    i32.const 9)
  (func $common (export "common") (param i32) (result i32)
    local.get 0
    if
      (@metadata.code.instr_freq (freq 0.5))
      i32.const 7
      return
    end
    i32.const 9))
