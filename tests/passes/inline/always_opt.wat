;; `always_opt` inlines a callee that is too large otherwise.
;; $plain has Call
;; $always lacks Call
;; run plain(5) = -1061192262
;; run always(5) = -1061192262
(module
  (func $mix (param $x i32) (result i32)
    local.get $x
    i32.const 3 i32.mul local.get $x i32.xor i32.const 1 i32.rotl local.get $x i32.add
    i32.const 5 i32.mul local.get $x i32.xor i32.const 2 i32.rotl local.get $x i32.add
    i32.const 7 i32.mul local.get $x i32.xor i32.const 3 i32.rotl local.get $x i32.add
    i32.const 9 i32.mul local.get $x i32.xor i32.const 4 i32.rotl local.get $x i32.add
    i32.const 11 i32.mul local.get $x i32.xor i32.const 5 i32.rotl local.get $x i32.add
    i32.const 13 i32.mul local.get $x i32.xor i32.const 6 i32.rotl local.get $x i32.add
    i32.const 15 i32.mul local.get $x i32.xor i32.const 7 i32.rotl local.get $x i32.add
    i32.const 17 i32.mul local.get $x i32.xor i32.const 8 i32.rotl local.get $x i32.add
    i32.const 19 i32.mul local.get $x i32.xor i32.const 9 i32.rotl local.get $x i32.add
    i32.const 21 i32.mul local.get $x i32.xor i32.const 10 i32.rotl local.get $x i32.add)
  (func $plain (export "plain") (param i32) (result i32)
    local.get 0
    call $mix)
  (func $always (export "always") (param i32) (result i32)
    local.get 0
    (@metadata.code.instr_freq (always_opt))
    call $mix))
