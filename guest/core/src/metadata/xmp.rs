//! XMP, flattened as ExifTool flattens it: a structure's field is named after both.

use super::{Entry, binary, capitalised, look_up};
use roxmltree::{Document, Node};
use std::collections::BTreeMap;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const MAX_DEPTH: usize = 12;
const MAX_PROPERTIES: usize = 50_000;
const PREFIXES: &str =
    "xap xmp, xapMM xmpMM, xapRights xmpRights, xapBJ xmpBJ, Iptc4xmpCore iptcCore, Iptc4xmpExt iptcExt,
    MicrosoftPhoto microsoft";
const NAMES: &str = "x:Xmptk XMPToolkit, exif:PixelXDimension ExifImageWidth, exif:PixelYDimension ExifImageHeight,
    exif:ISOSpeedRatings ISO, exif:ExposureBiasValue ExposureCompensation, exif:GPSTimeStamp GPSDateTime,
    exif:FocalLengthIn35mmFilm FocalLengthIn35mmFormat, tiff:ImageLength ImageHeight, photoshop:ICCProfile ICCProfileName,
    iptcExt:DigImageGUID DigitalImageGUID, crs:Temperature ColorTemperature, TC260:AIGC Aigc, GImage:Data ImageData,
    GImage:Mime ImageMimeType, GDepth:Data DepthImage";

pub struct Property {
    pub prefix: String,
    pub name: String,
    pub value: String,
    /// Which item of its list the property belongs to.
    pub item: usize,
}

#[derive(Default)]
pub struct Xmp {
    pub properties: Vec<Property>,
}

impl Xmp {
    pub fn parse(packets: &[Vec<u8>]) -> Self {
        let mut xmp = Self::default();
        for packet in packets {
            let text = String::from_utf8_lossy(packet).replace(|c: char| c < ' ' && !c.is_whitespace(), "");
            // Packets come with padding and stray bytes around them.
            let xml = text.find('<').zip(text.rfind('>')).and_then(|(start, end)| text.get(start..=end));
            let Some(Ok(document)) = xml.map(Document::parse) else { continue };
            let root = document.root_element();
            xmp.attributes(root, None, "", 0);
            let top = root.descendants().find(|node| node.has_tag_name((RDF, "RDF")));
            top.iter().flat_map(Node::children).for_each(|description| xmp.visit(description, None, "", 0, 0));
        }
        xmp
    }

    fn push(&mut self, prefix: &str, name: String, value: &str, item: usize) {
        if self.properties.len() < MAX_PROPERTIES {
            let prefix = look_up(PREFIXES, prefix).unwrap_or(prefix);
            let name = look_up(NAMES, &format!("{prefix}:{name}")).map_or(name, String::from);
            self.properties.push(Property { prefix: prefix.into(), name, value: value.trim().into(), item });
        }
    }

    fn attributes(&mut self, node: Node, prefix: Option<&str>, path: &str, item: usize) {
        for attribute in node.attributes() {
            match attribute.namespace() {
                Some(RDF) if attribute.name() == "resource" => {
                    self.push(prefix.unwrap_or_default(), path.into(), attribute.value(), item)
                }
                None | Some(RDF | roxmltree::NS_XML_URI) => {}
                Some(uri) => {
                    let prefix = prefix.or(node.lookup_prefix(uri)).unwrap_or_default();
                    self.push(prefix, format!("{path}{}", capitalised(attribute.name())), attribute.value(), item);
                }
            }
        }
    }

    /// `prefix` and `path` are those of the property that `node` is part of.
    fn visit<'a>(&mut self, node: Node<'a, '_>, prefix: Option<&'a str>, path: &str, item: usize, depth: usize) {
        if !node.is_element() || depth > MAX_DEPTH || path.len() > 200 {
            return;
        }
        let uri = node.tag_name().namespace().unwrap_or_default();
        let (prefix, path) = if uri == RDF {
            (prefix, path.to_owned())
        } else {
            (prefix.or(node.lookup_prefix(uri)), format!("{path}{}", capitalised(node.tag_name().name())))
        };
        self.attributes(node, prefix, &path, item);
        if let Some(text) = node.text().filter(|text| !text.trim().is_empty() && !path.is_empty()) {
            self.push(prefix.unwrap_or_default(), path.clone(), text, item);
        }
        for (i, child) in node.children().filter(Node::is_element).enumerate() {
            self.visit(child, prefix, &path, if child.has_tag_name((RDF, "li")) { i } else { item }, depth + 1);
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|p| p.name == name && !p.value.is_empty()).map(|p| p.value.as_str())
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
