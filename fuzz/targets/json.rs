#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(drawmill_fuzz::json(bytes)));
