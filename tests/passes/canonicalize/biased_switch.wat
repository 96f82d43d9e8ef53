;; A small bias goes into the table, whose new entries lead to the default.
;; $pick lacks Add
;; run pick(0) = 12
;; run pick(1) = 10
;; run pick(2) = 11
;; run pick(8) = 11
;; run pick(9) = 12
;; run pick(-1) = 12
(module
  (func $pick (export "pick") (param i32) (result i32)
    block block block
    (br_table 0 1 0 1 0 1 0 1 2 (i32.sub (local.get 0) (i32.const 1)))
    end (return (i32.const 10))
    end (return (i32.const 11))
    end (i32.const 12)))
