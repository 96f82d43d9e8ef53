;; A small switch becomes branches, unless it is never to be optimized.
;; $plain lacks Switch
;; $never has Switch
;; run plain(0) = 10
;; run plain(1) = 11
;; run plain(-1) = 12
;; run never(1) = 11
(module
  (func $plain (export "plain") (param i32) (result i32)
    block block block
    local.get 0
    br_table 0 1 2
    end (return (i32.const 10))
    end (return (i32.const 11))
    end (return (i32.const 12)))
  (func $never (export "never") (param i32) (result i32)
    block block block
    local.get 0
    (@metadata.code.instr_freq (never_opt))
    br_table 0 1 2
    end (return (i32.const 10))
    end (return (i32.const 11))
    end (return (i32.const 12))))
