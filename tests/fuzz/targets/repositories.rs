#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| podsight::fuzzing::repositories(&String::from_utf8_lossy(bytes)));
