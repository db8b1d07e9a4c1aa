//! What a file's name says: which other files belong to it, and whether it is meant to hold pictures.

use std::path::{Path, PathBuf};

/// Gives the places where a file's credentials may lie, in order: `photo.jpg.c2pa`, then `photo.c2pa`.
pub fn sidecar_paths(path: &Path) -> [PathBuf; 2] {
    [path.with_added_extension("c2pa"), path.with_extension("c2pa")]
}

/// This is a kind of file in which a photo library keeps a picture's metadata.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MetadataSidecar {
    Xmp,
    Takeout,
}

/// Google cuts the name to 46 characters before `.json`. It puts the number of `photo(1).jpg` at the very end, and
/// has one file for a photo and its edited copy.
fn takeout_names(name: &str) -> Vec<String> {
    const MAX_LETTERS: usize = 46;
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let numbered = stem.rfind('(').map(|at| stem.split_at(at));
    let is_number = |text: &str| text[1..].strip_suffix(')').is_some_and(|digits| digits.parse::<u8>().is_ok());
    let mut spellings = vec![(stem, "")];
    spellings.extend(numbered.filter(|(_, number)| is_number(number)));
    spellings.extend(stem.strip_suffix("-edited").map(|original| (original, "")));
    let names = spellings.into_iter().flat_map(|(stem, number)| {
        [".supplemental-metadata", ""].map(|ending| {
            let start: String = format!("{stem}.{extension}{ending}").chars().take(MAX_LETTERS).collect();
            format!("{start}{number}.json")
        })
    });
    names.collect()
}

/// Gives the places where a library may have put a file's metadata, the most specific first.
pub fn metadata_sidecar_paths(path: &Path) -> Vec<(MetadataSidecar, PathBuf)> {
    let xmp =
        ["xmp", "XMP"].into_iter().flat_map(|ending| [path.with_added_extension(ending), path.with_extension(ending)]);
    let takeout = path.file_name().and_then(|name| name.to_str()).map(takeout_names).unwrap_or_default();
    let takeout = takeout.into_iter().map(|name| (MetadataSidecar::Takeout, path.with_file_name(name)));
    xmp.map(|beside| (MetadataSidecar::Xmp, beside)).chain(takeout).filter(|(_, beside)| beside != path).collect()
}

/// Says whether a file of this name is meant to be a picture or to hold some. If it is empty or mere text all the same,
/// as after a failed download, then something is missing.
pub fn promises_pictures(name: &Path) -> bool {
    const EXTENSIONS: &str = "jpg jpeg jfif png gif webp bmp tif tiff heic heif avif jxl jp2 psd dng cr2 cr3 nef arw raf \
        rw2 orf pef mp4 m4v mov 3gp mkv webm avi mts m2ts pdf docx pptx xlsx odt zip 7z rar tar tgz gz eml emlx msg";
    let is_listed =
        |extension: &std::ffi::OsStr| EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known));
    // A Mac keeps a file's attributes under its name, after these two characters.
    let is_attributes = name.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    name.extension().is_some_and(is_listed) && !is_attributes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takeout_cuts_long_names_and_moves_numbers() {
        for (picture, sidecar) in [
            ("IMG_1.jpg", "IMG_1.jpg.json"),
            ("IMG_1(2).jpg", "IMG_1.jpg.supplemental-metadata(2).json"),
            ("IMG_1-edited.jpg", "IMG_1.jpg.supplemental-metadata.json"),
            ("PXL_20240115_103000123.NIGHT.jpg", "PXL_20240115_103000123.NIGHT.jpg.supplemental-.json"),
        ] {
            assert!(takeout_names(picture).contains(&sidecar.into()), "{picture}");
        }
        assert!(!takeout_names("IMG_1(2).jpg").contains(&"IMG_1.jpg.json".into()));
    }
}
