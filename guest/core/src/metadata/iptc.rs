//! IPTC IIM records.

use super::{Entry, binary, look_up};
use crate::bytes::be16;

const NAMES: &str = "1:0 EnvelopeRecordVersion, 1:5 Destination, 1:20 FileFormat, 1:22 FileVersion, 1:30 ServiceIdentifier,
    1:40 EnvelopeNumber, 1:50 ProductID, 1:60 EnvelopePriority, 1:70 DateSent, 1:80 TimeSent, 1:90 CodedCharacterSet,
    2:0 ApplicationRecordVersion, 2:3 ObjectTypeReference, 2:4 ObjectAttributeReference, 2:5 ObjectName, 2:7 EditStatus,
    2:10 Urgency, 2:12 SubjectReference, 2:15 Category, 2:20 SupplementalCategories, 2:22 FixtureIdentifier, 2:25 Keywords,
    2:26 ContentLocationCode, 2:27 ContentLocationName, 2:30 ReleaseDate, 2:35 ReleaseTime, 2:37 ExpirationDate,
    2:38 ExpirationTime, 2:40 SpecialInstructions, 2:45 ReferenceService, 2:47 ReferenceDate, 2:50 ReferenceNumber,
    2:55 DateCreated, 2:60 TimeCreated, 2:62 DigitalCreationDate, 2:63 DigitalCreationTime, 2:65 OriginatingProgram,
    2:70 ProgramVersion, 2:75 ObjectCycle, 2:80 By-line, 2:85 By-lineTitle, 2:90 City, 2:92 Sub-location, 2:95 Province-State,
    2:100 Country-PrimaryLocationCode, 2:101 Country-PrimaryLocationName, 2:103 OriginalTransmissionReference, 2:105 Headline,
    2:110 Credit, 2:115 Source, 2:116 CopyrightNotice, 2:118 Contact, 2:120 Caption-Abstract, 2:121 LocalCaption,
    2:122 Writer-Editor, 2:130 ImageType, 2:131 ImageOrientation, 2:135 LanguageIdentifier, 2:221 Prefs, 2:230 DocumentNotes";

/// Gives the entries, and says whether a record was cut off.
pub fn entries(mut bytes: &[u8]) -> (Vec<Entry>, bool) {
    let mut entries: Vec<Entry> = Vec::new();
    let mut is_utf8 = false;
    while let [0x1c, record, dataset, high @ ..0x80, low, rest @ ..] = bytes {
        let length = usize::from(*high) << 8 | usize::from(*low);
        let Some((data, after)) = rest.split_at_checked(length) else { return (entries, true) };
        bytes = after;
        let name = look_up(NAMES, &format!("{record}:{dataset}"))
            .map_or_else(|| format!("IPTC_{record}_{dataset}"), String::from);
        is_utf8 |= name == "CodedCharacterSet" && data == b"\x1b%G";
        let value = match (record, dataset) {
            (1, 90) if is_utf8 => "UTF8".into(),
            (1 | 2, 0) | (1, 20 | 22) => be16(data, 0).unwrap_or(0).to_string(),
            (2, 202) | (3.., _) => binary(data.len()),
            _ if is_utf8 => String::from_utf8_lossy(data).into(),
            _ => yore::code_pages::CP1252.decode(data).into(),
        };
        let value = value.trim_end_matches('\0');
        match entries.last_mut().filter(|last| last.name == name) {
            Some(last) => last.value.extend([", ", value]),
            None => entries.push(Entry::new("IPTC", name, value)),
        }
    }
    (entries, false)
}
