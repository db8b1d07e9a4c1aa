//! Every container's members and metadata. Of what they hold, only the pixels that we unpack ourselves are decoded.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| image_forensics_fuzz::open(bytes.into()));
