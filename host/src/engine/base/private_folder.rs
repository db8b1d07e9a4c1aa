//! Folders that only this user can read, and that processes take turns in.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Waits until no other process holds it, and holds it until the file is dropped. Windows cannot lock a folder, so the
/// lock is a file beside it.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    create_private_dir(folder)?;
    let file = File::options().create(true).write(true).truncate(false).open(folder.with_extension("lock"))?;
    file.lock().map(|()| file)
}
