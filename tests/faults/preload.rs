//! A library for `LD_PRELOAD` that makes a disk fail, for the tests and the soak. Linux only.
//!
//! The folder in `FAULTS` holds the switches. While it has a file `read-errors`, reading fails for any path with
//! `flaky` in it. While it has `disk-full`, writing fails for everything below that folder.
#![allow(unsafe_code, clippy::missing_safety_doc, reason = "these stand in for the C library's own functions")]

use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};

const EIO: c_int = 5;
const ENOSPC: c_int = 28;
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn __errno_location() -> *mut c_int;
}

/// The folder of switches and the descriptor's path, if this switch is on.
fn switched_on(switch: &str, descriptor: c_int) -> Option<(PathBuf, PathBuf)> {
    let folder = std::env::var_os("FAULTS").map(PathBuf::from).filter(|folder| folder.join(switch).exists())?;
    Some((folder, Path::new(&format!("/proc/self/fd/{descriptor}")).read_link().ok()?))
}

fn read_error(descriptor: c_int) -> Option<c_int> {
    switched_on("read-errors", descriptor).filter(|(_, path)| path.to_string_lossy().contains("flaky")).map(|_| EIO)
}

fn write_error(descriptor: c_int) -> Option<c_int> {
    switched_on("disk-full", descriptor).filter(|(folder, path)| path.starts_with(folder)).map(|_| ENOSPC)
}

macro_rules! failing {
    ($name:ident, $error:ident $(, $offset:ident)?) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(descriptor: c_int, buffer: *mut c_void, length: usize $(, $offset: i64)?) -> isize {
            type Real = unsafe extern "C" fn(c_int, *mut c_void, usize $(, $offset: i64)?) -> isize;
            // SAFETY: errno is this thread's own, and the next function of this name has this signature.
            unsafe {
                if let Some(error) = $error(descriptor) {
                    *__errno_location() = error;
                    return -1;
                }
                let real = dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
                std::mem::transmute::<*mut c_void, Real>(real)(descriptor, buffer, length $(, $offset)?)
            }
        }
    };
}

failing!(read, read_error);
failing!(write, write_error);
failing!(pwrite, write_error, offset);
failing!(pwrite64, write_error, offset);
