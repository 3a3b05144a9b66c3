;; Its data ends at byte 1,004. Its start function divides that data by the input, or never ends.
(module
  (import "sublet" "time_ms" (func $input (result i64)))
  (import "sublet" "sleep_ms" (func $result (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 1000) "\2a\00\00\00")
  (start $start)

  (func $divide (param i32 i32) (result i32 i32)
    (i32.div_u (local.get 0) (local.get 1))
    (i32.rem_u (local.get 0) (local.get 1)))

  (func $start (local $divisor i32)
    (local.set $divisor (i32.wrap_i64 (call $input)))
    (loop (br_if 0 (i32.eq (local.get $divisor) (i32.const -1))))
    (call $divide (i32.load (i32.const 1000)) (local.get $divisor))
    (call $result)
    (call $result))

  (func (export "run") (call $result (i32.const 100))))
