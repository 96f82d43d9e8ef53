;; Programs that lie just outside what a pass may do. Each gives a wrong result if the pass forgets
;; one of its conditions.

;; inline: an exception from an indirect call in the callee reaches the caller's handler.
(module (tag $failure) (table funcref (elem $quiet $throw))
  (func $quiet) (func $throw (throw $failure))
  (func $dispatch (param i32) (call_indirect (local.get 0)))
  (func (export "catches") (param i32) (result i32)
    (block $caught
      (try_table (catch_all $caught)
        (local.get 0) (@metadata.code.instr_freq (always_opt)) (call $dispatch))
      (return (i32.const 0)))
    (i32.const 1)))
(assert_return (invoke "catches" (i32.const 0)) (i32.const 0))
(assert_return (invoke "catches" (i32.const 1)) (i32.const 1))

;; unroll: the address of a skipped access wraps, so it is no base for that of a later one.
(module (memory 1)
  (func (export "fill") (param $p i32) (param $end i32) (param $looks_back i32) (result i32)
    (local $sum i32)
    (@metadata.code.instr_freq (always_opt))
    (loop $next
      (i32.store8 (local.get $p) (i32.const 1))
      (if (local.get $looks_back)
        (then (local.set $sum
          (i32.add (local.get $sum) (i32.load8_u (i32.sub (local.get $p) (i32.const 1000)))))))
      (br_if $next (i32.ne (local.tee $p (i32.add (local.get $p) (i32.const 1))) (local.get $end))))
    (local.get $sum)))
(assert_return (invoke "fill" (i32.const 0) (i32.const 100) (i32.const 0)) (i32.const 0))
(assert_return (invoke "fill" (i32.const 1000) (i32.const 1200) (i32.const 1)) (i32.const 100))

;; vectorize: at every distance between two arrays, each element sees the stores before it.
(module (memory 1)
  (func $increment (param $to i32) (param $from i32) (local $i i32)
    (loop $next
      (i32.store8 (i32.add (local.get $to) (local.get $i))
        (i32.add (i32.load8_u (i32.add (local.get $from) (local.get $i))) (i32.const 1)))
      (br_if $next (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 200)))))
  (func (export "first_wrong_distance") (result i32) (local $distance i32) (local $i i32)
    (loop $distances
      (local.set $distance (i32.add (local.get $distance) (i32.const 1)))
      (memory.fill (i32.const 0) (i32.const 0) (i32.const 400))
      (call $increment (local.get $distance) (i32.const 0))
      (local.set $i (i32.const 0))
      (loop $elements
        (if (i32.ne (i32.load8_u (local.get $i)) (i32.div_u (local.get $i) (local.get $distance)))
          (then (return (local.get $distance))))
        (br_if $elements
          (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 200))))
      (br_if $distances (i32.lt_u (local.get $distance) (i32.const 130))))
    (i32.const -1)))
(assert_return (invoke "first_wrong_distance") (i32.const -1))

;; eliminate-loads: two memories, or two globals, may be one import.
(module $owner (memory (export "memory") 1) (global (export "global") (mut i32) (i32.const 0)))
(register "owner" $owner)
(module
  (memory $a (import "owner" "memory") 1) (memory $b (import "owner" "memory") 1)
  (global $a (import "owner" "global") (mut i32)) (global $b (import "owner" "global") (mut i32))
  (func (export "memories") (param i32) (result i32)
    (i32.store $a (local.get 0) (i32.const 1))
    (i32.store $b (local.get 0) (i32.const 2))
    (i32.load $a (local.get 0)))
  (func (export "globals") (result i32)
    (global.set $a (i32.const 1)) (global.set $b (i32.const 2)) (global.get $a)))
(assert_return (invoke "memories" (i32.const 8)) (i32.const 2))
(assert_return (invoke "globals") (i32.const 2))

;; fold-branches: signed and unsigned order agree only if neither number can be negative.
(module (type $bytes (array i8))
  (global $array (ref $bytes) (array.new $bytes (i32.const 7) (i32.const 4)))
  (func (export "index_first") (param $i i32) (result i32)
    (if (i32.ge_s (local.get $i) (array.len (global.get $array))) (then (return (i32.const 0))))
    (array.get_u $bytes (global.get $array) (local.get $i)))
  (func (export "length_first") (param $i i32) (result i32) (local $length i32)
    (local.set $length (array.len (global.get $array)))
    (local.set $i (i32.xor (local.get $i) (local.get $length)))
    (if (i32.ge_s (local.get $i) (local.get $length)) (then (return (i32.const 0))))
    (array.get_u $bytes (global.get $array) (local.get $i))))
(assert_trap (invoke "index_first" (i32.const -1)) "out of bounds array access")
(assert_trap (invoke "length_first" (i32.const -1)) "out of bounds array access")

;; escape: two phis that take one struct must not each get a copy of it.
(module (type $box (struct (field (mut i32))))
  (func (export "shared") (param i32) (result i32) (local $a (ref null $box)) (local $b (ref null $box))
    (if (local.get 0)
      (then (local.set $a (local.tee $b (struct.new_default $box))))
      (else (local.set $a (struct.new_default $box)) (local.set $b (struct.new_default $box))))
    (struct.set $box 0 (local.get $a) (i32.const 5))
    (struct.get $box 0 (local.get $b))))
(assert_return (invoke "shared" (i32.const 0)) (i32.const 0))
(assert_return (invoke "shared" (i32.const 1)) (i32.const 5))

;; thread-jumps: a flag that is at most zero may still be true.
(module
  (func (export "flag") (param i32 i32) (result i32)
    (if (result i32)
      (if (result i32) (local.get 0)
        (then (i32.shr_s (local.get 1) (i32.const 31)))
        (else (i32.const 1)))
      (then (i32.const 10))
      (else (i32.const 20)))))
(assert_return (invoke "flag" (i32.const 1) (i32.const -5)) (i32.const 10))
(assert_return (invoke "flag" (i32.const 1) (i32.const 5)) (i32.const 20))

;; prune: a case that was never seen resumes after the writes that came before the dispatch.
;; dead-code: a write that the fast path overwrites is still seen by the code that a guard resumes.
(module (global $g (mut i32) (i32.const 0))
  (func $read (result i32) (global.get $g))
  (func (export "dispatch") (param $rare i32) (result i32) (local $i i32)
    (@metadata.code.instr_freq (freq 1000))
    loop $next
      (global.set $g (i32.add (global.get $g) (i32.const 1)))
      block $done
        block $unseen
          block $usual
            (br_table $usual $usual $unseen (i32.shl (i32.eq (local.get $i) (local.get $rare)) (i32.const 1)))
          end
          (@metadata.code.instr_freq (freq 1000))
          br $done
        end
        (@metadata.code.instr_freq (freq 0))
        (local.set $rare (i32.sub (i32.const 0) (call $read)))
      end
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 20)))
    end
    (global.get $g))
  (func (export "overwritten") (param $rare i32) (result i32) (local $i i32) (local $seen i32)
    (@metadata.code.instr_freq (freq 1000))
    loop $next
      (global.set $g (local.get $i))
      (i32.eq (local.get $i) (local.get $rare))
      if
        (@metadata.code.instr_freq (freq 0))
        (local.set $seen (call $read))
      end
      (global.set $g (i32.const -1))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 20)))
    end
    (local.get $seen)))
(assert_return (invoke "dispatch" (i32.const 7)) (i32.const 20))
(assert_return (invoke "overwritten" (i32.const 7)) (i32.const 7))

;; canonicalize: a dividend that can be as low as -1 needs a signed division.
(module
  (func (export "divide") (param $x i32) (result i32 i32)
    (local.set $x (i32.sub (i32.and (local.get $x) (i32.const 255)) (i32.const 1)))
    (i32.div_s (local.get $x) (i32.const 7))
    (i32.rem_s (local.get $x) (i32.const 4))))
(assert_return (invoke "divide" (i32.const 0)) (i32.const 0) (i32.const -1))
