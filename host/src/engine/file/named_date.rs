//! The date that a messenger, a camera or a screenshot tool has put into a file's name.

use chrono::{Datelike, NaiveDate, NaiveDateTime};
use serde::{Deserialize, Serialize};

/// This is the kind of program that names its files so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Namer {
    /// The date is that of the shot.
    Camera,
    /// The date is that on which the file was sent or saved. The picture may be older.
    Messenger,
    /// The date is that of the screenshot. What it shows may be older.
    Screenshot,
}

/// A date in a file's name, which anyone can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NamedDate {
    /// It is a day in ISO 8601, or a time that ends in `Z` if the name is in UTC.
    pub date: String,
    /// This says what the date means.
    pub by: Namer,
}

/// Each pattern must match the start of a name in lower case. A time or a mark follows the day wherever the start is so
/// common that a mere number could pass for a date.
const PATTERNS: [(&str, Namer); 24] = [
    ("img-%Y%m%d-wa", Namer::Messenger),
    ("vid-%Y%m%d-wa", Namer::Messenger),
    ("whatsapp image %F", Namer::Messenger),
    ("whatsapp bild %F", Namer::Messenger),
    ("whatsapp video %F", Namer::Messenger),
    ("photo-%F-%H-%M-%S", Namer::Messenger),
    ("photo_%F_%H-%M-%S", Namer::Messenger),
    ("video_%F_%H-%M-%S", Namer::Messenger),
    ("signal-%F", Namer::Messenger),
    ("viber_image_%F", Namer::Messenger),
    ("img_%Y%m%d_%H%M%S", Namer::Camera),
    ("vid_%Y%m%d_%H%M%S", Namer::Camera),
    ("mvimg_%Y%m%d_%H%M%S", Namer::Camera),
    ("img%Y%m%d%H%M%S", Namer::Camera),
    ("dji_%Y%m%d%H%M%S", Namer::Camera),
    ("%Y%m%d_%H%M%S", Namer::Camera),
    ("screenshot_%Y%m%d", Namer::Screenshot),
    ("screenshot_%F", Namer::Screenshot),
    ("screenshot %F", Namer::Screenshot),
    ("screenshot from %F", Namer::Screenshot),
    ("screen shot %F", Namer::Screenshot),
    ("bildschirmfoto %F", Namer::Screenshot),
    ("captura de pantalla %F", Namer::Screenshot),
    ("schermafbeelding %F", Namer::Screenshot),
];

/// Google's phones name their files in UTC.
const IN_UTC: &str = "pxl_%Y%m%d_%H%M%S";

impl NamedDate {
    pub(super) fn of(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        if let Ok((time, _)) = NaiveDateTime::parse_and_remainder(&name, IN_UTC) {
            return Some(Self { date: time.format("%FT%TZ").to_string(), by: Namer::Camera });
        }
        PATTERNS.iter().find_map(|&(pattern, by)| {
            let (day, _) = NaiveDate::parse_and_remainder(&name, pattern).ok()?;
            // No program named files so before then.
            (2000..2100).contains(&day.year()).then(|| Self { date: day.to_string(), by })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_programs_give_have_a_date() {
        for (name, date, by) in [
            ("IMG-20230301-WA0003.jpg", "2023-03-01", Namer::Messenger),
            ("WhatsApp Image 2023-03-01 at 10.15.22 (1).jpeg", "2023-03-01", Namer::Messenger),
            ("20230301_101522.heic", "2023-03-01", Namer::Camera),
            ("PXL_20230301_231522123.MP.jpg", "2023-03-01T23:15:22Z", Namer::Camera),
            ("Screenshot_2023-03-01-10-15-22.png", "2023-03-01", Namer::Screenshot),
        ] {
            assert_eq!(NamedDate::of(name), Some(NamedDate { date: date.into(), by }), "{name}");
        }
        for name in ["IMG_2023.jpg", "20230301.jpg", "20230301_1.jpg", "10150301_101522.jpg", "IMG-20231301-WA0003.jpg"]
        {
            assert_eq!(NamedDate::of(name), None, "{name}");
        }
    }
}
