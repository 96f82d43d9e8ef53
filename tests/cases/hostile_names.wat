;; Function names that would do harm wherever they were taken for more than text.
(module
  (func $callee (@name "<!--\1b[2J\1b]0;title\07\r\nforged\u{9b}\u{202e}שלום") (export "a") (result i32)
    (i32.const 1))
  (func (@name "函数</script><img src=x onerror=alert(1)>\"&lt;\\N\1b[0m") (export "b") (result i32)
    (call $callee)
    (@metadata.code.instr_freq (never_opt))
    call $callee
    i32.add))
