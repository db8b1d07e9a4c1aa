//! XMP, flattened as ExifTool flattens it: a structure's field is named after both.

use super::{Entry, binary, capitalised, look_up};
use roxmltree::{Document, Node};
use std::collections::BTreeMap;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
/// Lightroom's masks, the deepest real structures, nest about 16 elements.
const MAX_DEPTH: usize = 32;
const MAX_PATH: usize = 400;
const MAX_PROPERTIES: usize = 50_000;
/// A prefix is the writer's choice, and only the namespace says what a property means. These have ExifTool's prefixes.
const NAMESPACES: &str = "ns.adobe.com/xap/1.0 xmp, ns.adobe.com/xap/1.0/mm xmpMM, ns.adobe.com/xap/1.0/rights xmpRights,
    ns.adobe.com/xap/1.0/bj xmpBJ, ns.adobe.com/tiff/1.0 tiff, ns.adobe.com/exif/1.0 exif, ns.adobe.com/exif/1.0/aux aux,
    cipa.jp/exif/1.0 exifEX, ns.adobe.com/photoshop/1.0 photoshop, ns.adobe.com/camera-raw-settings/1.0 crs,
    purl.org/dc/elements/1.1 dc, iptc.org/std/Iptc4xmpCore/1.0/xmlns iptcCore, iptc.org/std/Iptc4xmpExt/2008-02-29 iptcExt,
    ns.microsoft.com/photo/1.0 microsoft, ns.adobe.com/pdf/1.3 pdf, ns.google.com/photos/1.0/image GImage,
    ns.google.com/photos/1.0/depthmap GDepth";
const NAMES: &str = "x:Xmptk XMPToolkit, exif:PixelXDimension ExifImageWidth, exif:PixelYDimension ExifImageHeight,
    exif:ISOSpeedRatings ISO, exif:ExposureBiasValue ExposureCompensation, exif:GPSTimeStamp GPSDateTime,
    exif:FocalLengthIn35mmFilm FocalLengthIn35mmFormat, tiff:ImageLength ImageHeight, photoshop:ICCProfile ICCProfileName,
    iptcExt:DigImageGUID DigitalImageGUID, crs:Temperature ColorTemperature, TC260:AIGC Aigc, GImage:Data ImageData,
    GImage:Mime ImageMimeType, GDepth:Data DepthImage, exifEX:BodySerialNumber SerialNumber,
    exifEX:CameraOwnerName OwnerName";

fn prefix_of(node: Node, namespace: &str) -> String {
    let address = namespace.split_once("://").map_or(namespace, |(_, rest)| rest).trim_end_matches(['/', '#']);
    let declared = node.lookup_prefix(namespace).unwrap_or_default();
    // A stranger to the table must not pass for one of its namespaces.
    let is_taken = || NAMESPACES.split(',').any(|pair| pair.rsplit(' ').next() == Some(declared));
    look_up(NAMESPACES, address)
        .map_or_else(|| format!("{declared}{}", if is_taken() { "_1" } else { "" }), String::from)
}

/// Some writers do not escape the `&` in a caption, and one such would lose the whole packet.
fn escape_bare_ampersands(xml: &str) -> String {
    let starts_reference = |rest: &str| {
        let name = rest.split_once(';').map_or("", |(name, _)| name);
        let is_number = name.strip_prefix('#').is_some_and(|digits| digits.chars().all(|c| c.is_ascii_alphanumeric()));
        is_number || matches!(name, "amp" | "lt" | "gt" | "quot" | "apos")
    };
    let mut pieces = xml.split('&');
    let first = pieces.next();
    first
        .into_iter()
        .chain(pieces.flat_map(|rest| [if starts_reference(rest) { "&" } else { "&amp;" }, rest]))
        .collect()
}

pub struct Property {
    pub prefix: String,
    pub name: String,
    pub value: String,
    /// This says which item of its list the property belongs to.
    pub item: usize,
}

#[derive(Default)]
pub struct Xmp {
    pub properties: Vec<Property>,
    /// This says why some of it could not be read.
    pub damage: Option<&'static str>,
}

impl Xmp {
    pub fn parse(packets: &[Vec<u8>]) -> Self {
        let mut xmp = Self::default();
        for packet in packets {
            let text = String::from_utf8_lossy(packet).replace(|c: char| c < ' ' && !c.is_whitespace(), "");
            // Packets come with padding and stray bytes around them.
            let xml = text.find('<').zip(text.rfind('>')).and_then(|(start, end)| text.get(start..=end));
            let Some(xml) = xml.map(escape_bare_ampersands) else { continue };
            let Ok(document) = Document::parse(&xml) else {
                xmp.damage = Some("An XMP packet is cut off or is not well-formed XML");
                continue;
            };
            let root = document.root_element();
            xmp.attributes(root, None, "", 0);
            let top = root.descendants().find(|node| node.has_tag_name((RDF, "RDF")));
            top.iter().flat_map(Node::children).for_each(|description| xmp.visit(description, None, "", 0, 0));
        }
        xmp
    }

    /// Properties as signed assertions name them: `exif:DateTimeOriginal`, with the usual prefixes.
    pub fn of_named(properties: &[(String, String)]) -> Self {
        let mut xmp = Self::default();
        for (name, value) in properties {
            let (prefix, name) = name.split_once(':').unwrap_or_default();
            // Early signers put every EXIF field under one prefix.
            let prefix = match name {
                "Make" | "Model" => "tiff",
                "LensModel" | "BodySerialNumber" | "CameraOwnerName" => "exifEX",
                _ => prefix,
            };
            xmp.push(prefix, name.into(), value, 0);
        }
        xmp
    }

    fn push(&mut self, prefix: &str, name: String, value: &str, item: usize) {
        if self.properties.len() >= MAX_PROPERTIES {
            self.damage = Some("The XMP has more than 50,000 properties");
            return;
        }
        let name = look_up(NAMES, &format!("{prefix}:{name}")).map_or(name, String::from);
        self.properties.push(Property { prefix: prefix.into(), name, value: value.trim().into(), item });
    }

    fn attributes(&mut self, node: Node, prefix: Option<&str>, path: &str, item: usize) {
        for attribute in node.attributes() {
            match attribute.namespace() {
                Some(RDF) if attribute.name() == "resource" => {
                    self.push(prefix.unwrap_or_default(), path.into(), attribute.value(), item)
                }
                None | Some(RDF | roxmltree::NS_XML_URI) => {}
                Some(uri) => {
                    let prefix = prefix.map_or_else(|| prefix_of(node, uri), String::from);
                    self.push(&prefix, format!("{path}{}", capitalised(attribute.name())), attribute.value(), item);
                }
            }
        }
    }

    /// `prefix` and `path` are those of the property that `node` is part of.
    fn visit(&mut self, node: Node, prefix: Option<&str>, path: &str, item: usize, depth: usize) {
        if !node.is_element() {
            return;
        } else if depth > MAX_DEPTH || path.len() > MAX_PATH {
            self.damage = Some("The XMP is nested too deeply");
            return;
        }
        let uri = node.tag_name().namespace().unwrap_or_default();
        let looked_up = (uri != RDF && prefix.is_none()).then(|| prefix_of(node, uri));
        let prefix = prefix.or(looked_up.as_deref());
        let path = if uri == RDF { path.into() } else { format!("{path}{}", capitalised(node.tag_name().name())) };
        self.attributes(node, prefix, &path, item);
        if let Some(text) = node.text().filter(|text| !text.trim().is_empty() && !path.is_empty()) {
            self.push(prefix.unwrap_or_default(), path.clone(), text, item);
        }
        for (i, child) in node.children().filter(Node::is_element).enumerate() {
            self.visit(child, prefix, &path, if child.has_tag_name((RDF, "li")) { i } else { item }, depth + 1);
        }
    }

    pub fn get(&self, prefix: &str, name: &str) -> Option<&str> {
        let property = self.properties.iter().find(|p| p.name == name && p.prefix == prefix && !p.value.is_empty());
        property.map(|property| property.value.as_str())
    }

    /// The items of a list are joined into one entry.
    pub fn entries(&self) -> Vec<Entry> {
        let (mut entries, mut places) = (Vec::<Entry>::new(), BTreeMap::new());
        for Property { prefix, name, value, .. } in &self.properties {
            let is_base64 = value.len() > 4096 && !value.contains([' ', '"']);
            let value = if is_base64 { &binary(value.len() / 4 * 3) } else { value };
            let place = *places.entry((prefix, name)).or_insert(entries.len());
            match entries.get_mut(place) {
                Some(entry) => entry.value.extend([", ", value]),
                None => entries.push(Entry::new(format!("XMP-{prefix}"), name, value)),
            }
        }
        entries
    }
}
