;; Repeats one operation in batches, and writes the nanoseconds of the fastest batch to the file
;; `time`. guests.py puts a case's code in place of the names in braces.
(module
  (type $close (func (param i32) (result i32)))
  (type $pair (func (param i32 i32) (result i32)))
  (type $path (func (param i32 i32 i32) (result i32)))
  (type $transfer (func (param i32 i32 i32 i32) (result i32)))
  (type $positioned (func (param i32 i32 i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes_get (type $pair)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $clock_time_get (param i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_close" (func $fd_close (type $close)))
  (import "wasi_snapshot_preview1" "fd_fdstat_get" (func $fd_fdstat_get (type $pair)))
  (import "wasi_snapshot_preview1" "fd_filestat_get" (func $fd_filestat_get (type $pair)))
  (import "wasi_snapshot_preview1" "fd_pread" (func $fd_pread (type $positioned)))
  (import "wasi_snapshot_preview1" "fd_pwrite" (func $fd_pwrite (type $positioned)))
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (type $transfer)))
  (import "wasi_snapshot_preview1" "fd_readdir" (func $fd_readdir (type $positioned)))
  (import "wasi_snapshot_preview1" "fd_seek" (func $fd_seek (param i32 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (type $transfer)))
  (import "wasi_snapshot_preview1" "path_create_directory" (func $path_create_directory (type $path)))
  (import "wasi_snapshot_preview1" "path_filestat_get" (func $path_filestat_get (param i32 i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_remove_directory" (func $path_remove_directory (type $path)))
  (import "wasi_snapshot_preview1" "path_rename" (func $path_rename (param i32 i32 i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_unlink_file" (func $path_unlink_file (type $path)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll_oneoff (type $transfer)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (type $pair)))

  ;; Results go to 0, names lie at 256, subscriptions at 512, iovecs at 1024 and data at 65536.
  (memory (export "memory") 40)
  (data (i32.const 256) "time" "data" "next" "many" "deep/down/data")
  (global $file (mut i32) (i32.const 0))
  ;; A length that no compiler can know.
  (global $length (export "length") (mut i32) (i32.const 0))

  (func $check (param $errno i32) (if (local.get $errno) (then (unreachable))))

  (func $now (result i64)
    (call $check (call $clock_time_get (i32.const 1) (i64.const 1) (i32.const 0)))
    (i64.load (i32.const 0)))

  (func $open (param $name i32) (param $length i32) (param $flags i32) (param $rights i64) (result i32)
    (call $check (call $path_open (i32.const 3) (i32.const 1) (local.get $name) (local.get $length)
      (local.get $flags) (local.get $rights) (i64.const 0) (i32.const 0) (i32.const 0)))
    (i32.load (i32.const 0)))

  (func $rewind
    (call $check (call $fd_seek (global.get $file) (i64.const 0) (i32.const 0) (i32.const 0))))

  (func $set_iovec (param $index i32) (param $offset i32) (param $length i32)
    (local.set $index (i32.shl (local.get $index) (i32.const 3)))
    (i32.store offset=1024 (local.get $index) (i32.add (local.get $offset) (i32.const 65536)))
    (i32.store offset=1028 (local.get $index) (local.get $length)))

  (func $lay_out (param $count i32) (param $size i32)
    (loop $next
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (call $set_iovec (local.get $count) (i32.mul (local.get $count) (local.get $size)) (local.get $size))
      (br_if $next (local.get $count))))

  ;; Transfers all that was laid out, in however many calls that takes.
  (func $transfer (param $is_write i32) (param $fd i32) (param $count i32) (param $size i32)
    (local $done i32) (local $index i32) (local $list i32) (local $left i32)
    (loop $again
      (local.set $index (i32.div_u (local.get $done) (local.get $size)))
      (local.set $list (i32.add (i32.const 1024) (i32.shl (local.get $index) (i32.const 3))))
      (local.set $left (i32.sub (local.get $count) (local.get $index)))
      (call $set_iovec (local.get $index) (local.get $done)
        (i32.sub (local.get $size) (i32.rem_u (local.get $done) (local.get $size))))
      (call $check (if (result i32) (local.get $is_write)
        (then (call $fd_write (local.get $fd) (local.get $list) (local.get $left) (i32.const 0)))
        (else (call $fd_read (local.get $fd) (local.get $list) (local.get $left) (i32.const 0)))))
      (call $check (i32.eqz (i32.load (i32.const 0))))
      (call $set_iovec (local.get $index) (i32.mul (local.get $index) (local.get $size)) (local.get $size))
      (local.tee $done (i32.add (local.get $done) (i32.load (i32.const 0))))
      (br_if $again (i32.lt_u (i32.mul (local.get $count) (local.get $size))))))

  ;; Reads a folder through a buffer of the size that wasi-libc uses. Every name has four bytes but
  ;; the two dots, and an entry that is cut off is read again.
  (func $list (param $fd i32) (local $cookie i64) (local $at i32)
    (loop $refill
      (call $check (call $fd_readdir (local.get $fd) (i32.const 65536) (i32.const 4096)
        (local.get $cookie) (i32.const 0)))
      (if (i32.lt_u (i32.load (i32.const 0)) (i32.const 4096)) (then (return)))
      (local.set $at (i32.const 0))
      (loop $entry
        (local.set $cookie (i64.load offset=65536 (local.get $at)))
        (local.tee $at (i32.add (i32.add (local.get $at) (i32.const 24)) (i32.load offset=65552 (local.get $at))))
        (br_if $entry (i32.le_u (i32.const 4068))))
      (br $refill)))

  {fields}

  (func $batch (result i64) (local $began i64) (local $left i32)
    {before}
    (local.set $left (i32.const {count}))
    (local.set $began (call $now))
    (loop $again
      {operation}
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (i64.sub (call $now) (local.get $began)))

  (func (export "_start") (local $best i64) (local $time i64) (local $batches i32)
    (global.set $file (call $open (i32.const 260) (i32.const 4) (i32.const 0) (i64.const 0x200066)))
    (local.set $best (i64.const -1))
    (loop $again
      (local.set $time (call $batch))
      (if (i64.lt_u (local.get $time) (local.get $best)) (then (local.set $best (local.get $time))))
      (local.tee $batches (i32.add (local.get $batches) (i32.const 1)))
      (br_if $again (i32.lt_u (i32.const {batches}))))
    (i64.store (i32.const 65536) (local.get $best))
    (call $transfer (i32.const 1) (call $open (i32.const 256) (i32.const 4) (i32.const 9) (i64.const 0x40))
      (i32.const 1) (i32.const 8))))
