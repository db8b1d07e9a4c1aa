//! ExifTool's names for EXIF tags, where they are not the standard's or the standard has none.

use exif::{Context, In, Tag};

const NAMES: &str = "000b ProcessingSoftware, 00fe SubfileType, 00ff OldSubfileType, 0101 ImageHeight, 0107 Thresholding,
    010a FillOrder, 010d DocumentName, 0118 MinSampleValue, 0119 MaxSampleValue, 011d PageName, 011e XPosition, 011f YPosition,
    0124 T4Options, 0125 T6Options, 0129 PageNumber, 0132 ModifyDate, 013c HostComputer, 013d Predictor, 0140 ColorMap,
    0142 TileWidth, 0143 TileLength, 0144 TileOffsets, 0145 TileByteCounts, 014a SubIFD, 014c InkSet, 0152 ExtraSamples,
    0153 SampleFormat, 015b JPEGTables, 0200 JPEGProc, 02bc ApplicationNotes, 0301 Gamma, 0303 SRGBRenderingIntent,
    1000 RelatedImageFileFormat, 1001 RelatedImageWidth, 1002 RelatedImageHeight, 4746 Rating, 4749 RatingPercent,
    5110 PixelUnits, 5111 PixelsPerUnitX, 5112 PixelsPerUnitY, 828d CFARepeatPatternDim, 828e CFAPattern2, 828f BatteryLevel,
    830e PixelScale, 83bb IPTC-NAA, 8482 ModelTiePoint, 8649 PhotoshopSettings, 8773 ICC_Profile, 87af GeoTiffDirectory,
    8827 ISO, 8828 Opto-ElectricConvFactor, 882a TimeZoneOffset, 882b SelfTimerMode, 9004 CreateDate, 9204 ExposureCompensation,
    9211 ImageNumber, 9212 SecurityClassification, 9213 ImageHistory, 9216 TIFF-EPStandardID, 9217 SensingMethod,
    935c ImageSourceData, 9400 AmbientTemperature, 9c9b XPTitle, 9c9c XPComment, 9c9d XPAuthor, 9c9e XPKeywords, 9c9f XPSubject,
    a002 ExifImageWidth, a003 ExifImageHeight, a405 FocalLengthIn35mmFormat, a430 OwnerName, a431 SerialNumber, a432 LensInfo,
    a436 ImageTitle, a437 Photographer, a438 ImageEditor, a439 CameraFirmware, a43a RAWDevelopingSoftware,
    a43b ImageEditingSoftware, a43c MetadataEditingSoftware, a461 CompositeImageCount, a462 CompositeImageExposureTimes,
    c4a5 PrintIM, c612 DNGVersion, c613 DNGBackwardVersion, c614 UniqueCameraModel, c62f CameraSerialNumber,
    c6d2 PanasonicTitle, c6d3 PanasonicTitle2, ea1c Padding, ea1d OffsetSchema";

pub fn name(tag: Tag, ifd: In) -> String {
    let number = tag.number();
    let special = match (tag.context(), number, ifd) {
        (Context::Gps, ..) => None,
        (Context::Interop, 1, _) => Some("InteropIndex"),
        (Context::Interop, 2, _) => Some("InteropVersion"),
        (_, 0x201, In::THUMBNAIL) => Some("ThumbnailOffset"),
        (_, 0x202, In::THUMBNAIL) => Some("ThumbnailLength"),
        (_, 0x201, _) => Some("OtherImageStart"),
        (_, 0x202, _) => Some("OtherImageLength"),
        _ => super::look_up(NAMES, &format!("{number:04x}")),
    };
    let candidates = if tag.context() == Context::Gps {
        &[tag][..]
    } else {
        &[tag, Tag(Context::Tiff, number), Tag(Context::Exif, number)]
    };
    let standard = || candidates.iter().find(|tag| tag.description().is_some()).map(Tag::to_string);
    special.map(String::from).or_else(standard).unwrap_or_else(|| format!("Exif_0x{number:04x}"))
}
