#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(drawmill_fuzz::run_folder(bytes)));
