;; A write to a global goes if the next one follows unseen. Growth that fails resumes generic code,
;; which reads the global, so the write before it stays.
;; $twice has 1 x GlobalSet
;; $around_growth has 2 x GlobalSet
;; run twice() = 2
;; run around_growth(5) = 42
(module
  (memory 1 1)
  (global $g (mut i32) (i32.const 0))
  (func $twice (export "twice") (result i32)
    (global.set $g (i32.const 1))
    (global.set $g (i32.add (global.get $g) (i32.const 1)))
    (global.get $g))
  (func $around_growth (export "around_growth") (param $n i32) (result i32)
    (@metadata.code.instr_freq (freq 1000))
    loop $next
      (i32.eq (local.get $n) (i32.const 100))
      if
        (@metadata.code.instr_freq (freq 0))
        (drop (call $around_growth (i32.const 1)))
      end
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end
    (global.set $g (i32.const 41))
    (drop (memory.grow (i32.const 1)))
    (global.set $g (i32.add (global.get $g) (i32.const 1)))
    (global.get $g)))
