;; A large switch stays whole, unless a hint shows that one case takes most of its flow.
;; $even lacks If
;; $skewed has 1 x Compare(Eq) v0, 2
;; $skewed has Switch
;; run even(2) = 12
;; run skewed(2) = 12
;; run skewed(3) = 13
;; run skewed(-1) = 16
(module
  (func $even (export "even") (param i32) (result i32)
    block block block block block block block
    local.get 0
    br_table 0 1 2 3 4 5 6
    end (return (i32.const 10))
    end (return (i32.const 11))
    end (return (i32.const 12))
    end (return (i32.const 13))
    end (return (i32.const 14))
    end (return (i32.const 15))
    end (return (i32.const 16)))
  (func $skewed (export "skewed") (param i32) (result i32)
    block block block block block block block
    local.get 0
    br_table 0 1 2 3 4 5 6
    end (return (i32.const 10))
    end (return (i32.const 11))
    end (@metadata.code.instr_freq (freq 1)) (return (i32.const 12))
    end (return (i32.const 13))
    end (return (i32.const 14))
    end (return (i32.const 15))
    end (return (i32.const 16))))
