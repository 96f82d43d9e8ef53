;; Sieves the numbers below 65,536 over and over. `trials.py` changes how often.
(module
  (memory (export "memory") 1)
  (global $repeats i32 (i32.const 20))

  (func $sieve (local $prime i32) (local $multiple i32)
    (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))
    (local.set $prime (i32.const 2))
    (loop $primes
      (if (i32.eqz (i32.load8_u (local.get $prime)))
        (then
          (local.set $multiple (i32.mul (local.get $prime) (local.get $prime)))
          (loop $multiples
            (i32.store8 (local.get $multiple) (i32.const 1))
            (local.set $multiple (i32.add (local.get $multiple) (local.get $prime)))
            (br_if $multiples (i32.lt_u (local.get $multiple) (i32.const 65536))))))
      (local.set $prime (i32.add (local.get $prime) (i32.const 1)))
      (br_if $primes (i32.lt_u (local.get $prime) (i32.const 256)))))

  (func (export "_start") (local $done i32)
    (loop $repeat
      (call $sieve)
      (local.set $done (i32.add (local.get $done) (i32.const 1)))
      (br_if $repeat (i32.lt_u (local.get $done) (global.get $repeats))))))
