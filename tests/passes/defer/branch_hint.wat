;; The unlikely side of a hinted branch moves out of line.
;; $plain lacks deferred
;; $unlikely has 1 x deferred
;; run plain(1) = 7
;; run plain(0) = 9
;; run unlikely(1) = 7
;; run unlikely(0) = 9
(module
  (func $plain (export "plain") (param i32) (result i32)
    local.get 0
    if
      i32.const 7
      return
    end
    i32.const 9)
  (func $unlikely (export "unlikely") (param i32) (result i32)
    local.get 0
    (@metadata.code.branch_hint "\00")
    if
      i32.const 7
      return
    end
    i32.const 9))
