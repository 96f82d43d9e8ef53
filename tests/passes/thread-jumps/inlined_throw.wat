;; A throw that is inlined into its handler becomes a jump: only the callee's own branch is left.
;; $caller lacks Call
;; $caller lacks Throw
;; $caller has 1 x If
;; run caller(0) = -1
;; run caller(4) = 5
(module
  (tag $zero)
  (func $check (param i32) (result i32)
    (if (i32.eqz (local.get 0)) (then (throw $zero)))
    (i32.add (local.get 0) (i32.const 1)))
  (func $caller (export "caller") (param i32) (result i32)
    (block $caught
      (try_table (catch_all $caught)
        local.get 0
        (@metadata.code.instr_freq (always_opt))
        call $check
        return))
    (i32.const -1)))
