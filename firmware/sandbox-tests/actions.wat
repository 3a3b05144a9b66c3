;; Each run does one action: the input's high half picks it from the table, and the low half is its
;; operand. The tests find an action's number from its place in the list below.
(module
  (import "sublet" "time_ms" (func $input (result i64)))
  (import "sublet" "uptime_us" (func $count (result i64)))
  (import "sublet" "sleep_ms" (func $result (param i32)))
  (type $action (func (param i32)))
  (memory (export "memory") 1)
  (global $runs (mut i32) (i32.const 0))
  (data $passive "abcd")

  (table 64 funcref)
  (elem (i32.const 0)
    $count_runs $spin $add_floats $echo_counts
    $load8 $load16 $load32 $load64 $store8 $store16 $store32 $store64
    $load_far $store_far $store_next $load_unused $unaligned
    $fill $fill_long $copy_from $copy_to $init_from $grow
    $divide $remainder64 $convert $saturate $unreachable
    $recurse $recurse_last $recurse_indirectly $recurse_to $call_entry
    $scribble $sum_memory)
  (elem (i32.const 62) $result $other_type)

  (func (export "run") (local $input i64)
    (local.set $input (call $input))
    (call_indirect (type $action)
      (i32.wrap_i64 (local.get $input))
      (i32.wrap_i64 (i64.shr_u (local.get $input) (i64.const 32)))))

  ;; Counts both in a global and in memory, and reports the product.
  (func $count_runs (type $action)
    (global.set $runs (i32.add (global.get $runs) (i32.const 1)))
    (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))
    (call $result (i32.mul (global.get $runs) (i32.load (i32.const 0)))))

  (func $spin (type $action) (loop (br 0)))

  ;; Its whole state is in floating-point registers.
  (func $add_floats (param $steps i32) (local $sum f64) (local $term f64) (local $bits i64)
    (loop
      (local.set $term (f64.add (local.get $term) (f64.const 1)))
      (local.set $sum (f64.add (local.get $sum) (f64.sqrt (local.get $term))))
      (br_if 0 (f64.lt (local.get $term) (f64.convert_i32_u (local.get $steps)))))
    (local.set $bits (i64.reinterpret_f64 (local.get $sum)))
    (call $result (i32.wrap_i64 (local.get $bits)))
    (call $result (i32.wrap_i64 (i64.shr_u (local.get $bits) (i64.const 32)))))

  (func $echo_counts (param $left i32)
    (loop
      (call $result (i32.wrap_i64 (call $count)))
      (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))

  (func $load8 (type $action) (call $result (i32.load8_u (local.get 0))))
  (func $load16 (type $action) (call $result (i32.load16_s (local.get 0))))
  (func $load32 (type $action) (call $result (i32.load (local.get 0))))
  (func $load64 (type $action) (call $result (i32.wrap_i64 (i64.load (local.get 0)))))
  (func $store8 (type $action) (i32.store8 (local.get 0) (i32.const -1)))
  (func $store16 (type $action) (i64.store16 (local.get 0) (i64.const -1)))
  (func $store32 (type $action) (f32.store (local.get 0) (f32.const -1)))
  (func $store64 (type $action) (f64.store (local.get 0) (f64.const -1)))
  (func $load_far (type $action) (call $result (i32.load offset=0xfffffff0 (local.get 0))))
  (func $store_far (type $action) (i32.store offset=0xfffffff0 (local.get 0) (i32.const 1)))
  (func $store_next (type $action) (i32.store offset=16 (local.get 0) (i32.const 1)))
  (func $load_unused (type $action) (drop (i32.load (local.get 0))))

  (func $unaligned (param $at i32)
    (i64.store (local.get $at) (i64.const 0x8877665544332211))
    (call $result (i32.load offset=1 (local.get $at)))
    (call $result (i32.load16_s offset=6 (local.get $at)))
    (f32.store (local.get $at) (f32.const 1.5))
    (call $result (i32.trunc_f32_s (f32.mul (f32.load (local.get $at)) (f32.const 2))))
    (call $result (i32.wrap_i64 (i64.shr_u (i64.load (local.get $at)) (i64.const 24)))))

  (func $fill (type $action) (memory.fill (local.get 0) (i32.const 1) (i32.const 16)))
  (func $fill_long (type $action) (memory.fill (i32.const 16) (i32.const 1) (local.get 0)))
  (func $copy_from (type $action) (memory.copy (i32.const 0) (local.get 0) (i32.const 16)))
  (func $copy_to (type $action) (memory.copy (local.get 0) (i32.const 0) (i32.const 16)))
  (func $init_from (type $action)
    (memory.init $passive (i32.const 0) (local.get 0) (i32.const 2)))

  (func $grow (param $pages i32)
    (call $result (memory.grow (local.get $pages)))
    (call $result (memory.size)))

  (func $divide (type $action) (call $result (i32.div_s (i32.const 0x80000000) (local.get 0))))
  (func $remainder64 (type $action)
    (call $result (i32.wrap_i64 (i64.rem_u (i64.const 7) (i64.extend_i32_u (local.get 0))))))
  (func $convert (type $action)
    (call $result (i32.trunc_f32_s (f32.reinterpret_i32 (local.get 0)))))
  (func $saturate (type $action)
    (call $result (i32.trunc_sat_f32_s (f32.reinterpret_i32 (local.get 0)))))
  (func $unreachable (type $action) unreachable)

  (func $recurse (type $action) (call $recurse (local.get 0)) (call $result (local.get 0)))
  (func $recurse_last (type $action) (call $recurse_last (local.get 0)))
  (func $recurse_indirectly (param $own_entry i32)
    (call_indirect (type $action) (local.get $own_entry) (local.get $own_entry)))
  (func $recurse_to (param $depth i32)
    (if (local.get $depth) (then (call $recurse_to (i32.sub (local.get $depth) (i32.const 1)))))
    (call $result (local.get $depth)))

  (func $call_entry (type $action) (call_indirect (type $action) (i32.const 7) (local.get 0)))
  (func $other_type (param i64))

  (func $scribble (param $size i32) (memory.fill (i32.const 0) (i32.const 3) (local.get $size)))
  (func $sum_memory (param $left i32) (local $sum i32)
    (loop
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (local.set $sum (i32.add (local.get $sum) (i32.load8_u (local.get $left))))
      (br_if 0 (local.get $left)))
    (call $result (local.get $sum))))
