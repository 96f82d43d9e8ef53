;; Checks the fields of each record, and logs those that are out of range, which none is. Without
;; the hints, the usual path jumps over the logging code at every field.
(module
  (memory 1)

  (func (export "run") (param $end i32) (result i32) (local $record i32) (local $log i32)
    (loop $next
      (i32.gt_u (i32.load8_u offset=0 (local.get $record)) (i32.const 20))
      (@metadata.code.branch_hint "\00")
      if
        (i32.store offset=32768 (local.get $log) (local.get $record))
        (i32.store offset=32772 (local.get $log) (i32.const 0))
        (local.set $log (i32.add (local.get $log) (i32.const 8)))
      end
      (i32.gt_u (i32.load8_u offset=1 (local.get $record)) (i32.const 30))
      (@metadata.code.branch_hint "\00")
      if
        (i32.store offset=32768 (local.get $log) (local.get $record))
        (i32.store offset=32772 (local.get $log) (i32.const 1))
        (local.set $log (i32.add (local.get $log) (i32.const 8)))
      end
      (i32.gt_u (i32.load8_u offset=2 (local.get $record)) (i32.const 40))
      (@metadata.code.branch_hint "\00")
      if
        (i32.store offset=32768 (local.get $log) (local.get $record))
        (i32.store offset=32772 (local.get $log) (i32.const 2))
        (local.set $log (i32.add (local.get $log) (i32.const 8)))
      end
      (i32.gt_u (i32.load8_u offset=3 (local.get $record)) (i32.const 50))
      (@metadata.code.branch_hint "\00")
      if
        (i32.store offset=32768 (local.get $log) (local.get $record))
        (i32.store offset=32772 (local.get $log) (i32.const 3))
        (local.set $log (i32.add (local.get $log) (i32.const 8)))
      end
      (i32.gt_u (i32.load8_u offset=4 (local.get $record)) (i32.const 60))
      (@metadata.code.branch_hint "\00")
      if
        (i32.store offset=32768 (local.get $log) (local.get $record))
        (i32.store offset=32772 (local.get $log) (i32.const 4))
        (local.set $log (i32.add (local.get $log) (i32.const 8)))
      end
      (i32.gt_u (i32.load8_u offset=5 (local.get $record)) (i32.const 70))
      (@metadata.code.branch_hint "\00")
      if
        (i32.store offset=32768 (local.get $log) (local.get $record))
        (i32.store offset=32772 (local.get $log) (i32.const 5))
        (local.set $log (i32.add (local.get $log) (i32.const 8)))
      end
      (local.set $record (i32.add (local.get $record) (i32.const 8)))
      (br_if $next (i32.lt_u (local.get $record) (local.get $end))))
    (local.get $log)))
