//! Windows' rules for how a path is spelled. They are pure, so they are tested everywhere.

/// What follows the drive (`C:`) or the share (`\\host\share`), and whether the path is absolute.
fn after_root(path: &str) -> (&str, bool) {
    match (path.strip_prefix(r"\\"), path.as_bytes()) {
        (Some(share), _) => {
            let mut parts = share.splitn(3, '\\');
            let is_whole = parts.by_ref().take(2).filter(|part| !part.is_empty()).count() == 2;
            (parts.next().unwrap_or_default(), is_whole)
        }
        (None, [drive, b':', rest @ ..]) if drive.is_ascii_alphabetic() => (&path[2..], rest.starts_with(b"\\")),
        _ => (path, false),
    }
}

pub fn is_absolute(path: &str) -> bool {
    after_root(&path.replace('/', r"\")).1
}

/// Device paths, alternate streams and reserved names.
pub fn is_forbidden(path: &str) -> bool {
    let path = path.replace('/', r"\");
    let is_reserved = |part: &str| {
        let name = part.trim_end_matches([' ', '.']).split('.').next().unwrap_or_default().to_ascii_uppercase();
        matches!(
            name.as_bytes(),
            b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']
        )
    };
    let rest = after_root(&path).0;
    [r"\\?\", r"\\.\", r"\??\"].iter().any(|start| path.starts_with(start))
        || rest.contains(':')
        || rest.split('\\').any(is_reserved)
}

/// A resolved path as people write it.
pub fn without_verbatim_prefix(path: &str) -> String {
    path.strip_prefix(r"\\?\UNC\")
        .map_or_else(|| path.strip_prefix(r"\\?\").unwrap_or(path).into(), |share| format!(r"\\{share}"))
}

/// Compares whole components, in any case.
pub fn is_within(path: &str, folder: &str) -> bool {
    let parts = |path: &str| {
        path.to_lowercase().split(['\\', '/']).filter(|part| !part.is_empty()).map(String::from).collect::<Vec<_>>()
    };
    path.starts_with(['\\', '/']) == folder.starts_with(['\\', '/']) && parts(path).starts_with(&parts(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_streams_and_reserved_names_are_forbidden() {
        for path in [
            r"\\?\C:\m\a.jpg",
            "//./pipe/x",
            r"\??\C:\a",
            r"C:\m\a.jpg:zone",
            r"\\host\share\a:b",
            r"C:\m\con",
            r"C:\m\Nul.jpg",
            r"C:\LPT9 . \a.jpg",
        ] {
            assert!(is_forbidden(path), "{path}");
        }
        for path in [r"C:\m\a.jpg", "c:/m/console.jpg", r"C:\m\COM0.jpg", r"\\host\share\a.con"] {
            assert!(!is_forbidden(path) && is_absolute(path), "{path}");
        }
    }

    #[test]
    fn a_drive_or_a_root_alone_is_not_absolute() {
        assert!(["C:a.jpg", r"\m\a.jpg", r"\\host", ""].iter().all(|path| !is_absolute(path)));
    }

    #[test]
    fn containment_ignores_case_but_not_boundaries() {
        assert!(is_within(&without_verbatim_prefix(r"\\?\C:\Media\a.jpg"), "c:/MEDIA"));
        assert!(is_within(&without_verbatim_prefix(r"\\?\UNC\host\share\m\a.jpg"), r"\\HOST\share\m"));
        assert!(!is_within(r"C:\Media2\a.jpg", r"C:\Media"));
    }
}
