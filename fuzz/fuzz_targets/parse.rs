#![no_main]

libfuzzer_sys::fuzz_target!(
    |bytes: &[u8]| handhold_fuzz::Fuzzer::standard().or_abort(handhold_fuzz::Target::Parse, bytes)
);
