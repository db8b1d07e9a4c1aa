//! The version that stored verdicts and links hang on.

/// Raise it whenever a pair of pictures may get another `Relation`, or that struct or `Linked` changes. All links are
/// then verified again, which takes hours for a million pictures, so no other change to the components does that.
pub const MATCHER_VERSION: &str = "matcher 1";

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::base::{Config, Input};
    use crate::engine::sandbox::{Engine, Lane};

    #[test]
    fn a_matcher_that_judges_otherwise_has_another_version() {
        let engine = Engine::new(Config { cache_dir: Some("target/tmp/cache".into()), ..Config::default() });
        let pairs = [
            ["photo.jpg", "repost.jpg"],
            ["photo.jpg", "edited.jpg"],
            ["photo.jpg", "other.jpg"],
            ["page-before.png", "page-after.png"],
        ];
        let mut checksum = crc32fast::Hasher::new();
        for names in pairs {
            let [a, b] = names.map(|name| Input::open(format!("fixtures/{name}")).unwrap());
            let [first, second] = [&a, &b].map(|input| engine.packed_fingerprint(input).unwrap().data);
            let coarse = engine.analyse(Lane::Analysis, |session| session.relate(&first, &second)).unwrap();
            checksum.update(&postcard::to_stdvec(&(coarse, engine.relate_pictures([&a, &b]).unwrap())).unwrap());
        }
        assert_eq!(
            (MATCHER_VERSION, checksum.finalize()),
            ("matcher 1", 3_754_639_961),
            "raise the version along with the checksum"
        );
    }
}
