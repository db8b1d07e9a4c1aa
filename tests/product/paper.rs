//! Writes the PDFs of tests. Object 3 is the first page and object 4 its content, as in `fixtures/invoices`.

pub type Object = (usize, Vec<u8>);

pub const TOTAL: &str = "Total 1,180.00";
const RESOURCES: &str = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> \
    /ExtGState << /Half << /ca 0.5 >> >>";

pub fn text(x: u32, y: u32, words: &str) -> String {
    format!("BT /F 11 Tf {x} {y} Td ({words}) Tj ET ")
}

/// Gives a rectangle in a level of gray, after which black is the colour again.
pub fn patch(gray: f64, [x, y, width, height]: [u32; 4]) -> String {
    format!("{gray} g {x} {y} {width} {height} re f 0 g ")
}

pub fn invoice(number: u32, total: &str) -> String {
    let head =
        text(50, 740, "Harbour Lane Motors, 12 Quay Road") + &text(50, 700, &format!("Invoice {number} of 2024-03-25"));
    head + &text(50, 640, "Front bumper and paint") + &text(480, 640, "990.00") + &text(400, 480, total)
}

pub fn terms() -> String {
    let clause =
        |n| format!("{n}. Since 2019 a fee of 25.00 is due on any sum that is not paid within {} days.", n + 7);
    (1..12).map(|n| text(50, 760 - 20 * n, &clause(n))).collect()
}

pub fn stream(entries: &str, data: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("<< {entries} /Length {} >>\nstream\n", data.as_ref().len());
    [head.as_bytes(), data.as_ref(), b"\nendstream"].concat()
}

pub fn image(entries: &str, (width, height): (u32, u32), data: impl AsRef<[u8]>) -> Vec<u8> {
    stream(&format!("/Subtype /Image /Width {width} /Height {height} {entries}"), data)
}

pub fn jpeg(size: (u32, u32), data: impl AsRef<[u8]>) -> Vec<u8> {
    image("/ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode", size, data)
}

/// Gives the first page anew, with further entries.
pub fn first_page(entries: &str) -> Object {
    (3, format!("<< /Type /Page /Parent 2 0 R /Contents 4 0 R {entries} >>").into())
}

fn with_objects(mut file: Vec<u8>, objects: &[Object], trailer: &str) -> Vec<u8> {
    let mut table = String::new();
    for (number, body) in objects {
        table += &format!("{number} 1\n{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), body, b"\nendobj\n"].concat());
    }
    let start = file.len();
    [file, format!("xref\n{table}trailer << /Size 999 /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF\n").into()]
        .concat()
}

/// `objects` have numbers from 100, and a page draws object 100 with `/X100 Do`. One with a lower number replaces ours.
pub fn pdf(pages: &[&str], objects: &[Object]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|place| format!("{} 0 R ", 3 + 2 * place)).collect();
    let names: String = objects.iter().map(|(number, _)| format!("/X{number} {number} 0 R ")).collect();
    let resources = format!("/Resources << {RESOURCES} /XObject << {} >> >>", names.replace("/X3 3 0 R", ""));
    let tree = format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 595 842] {resources} >>", pages.len());
    let mut all: Vec<Object> = vec![(1, "<< /Type /Catalog /Pages 2 0 R >>".into()), (2, tree.into())];
    for (content, number) in pages.iter().zip((3..).step_by(2)) {
        all.push((number, format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", number + 1).into()));
        all.push((number + 1, stream("", content)));
    }
    all.retain(|(number, _)| objects.iter().all(|(given, _)| given != number));
    with_objects(b"%PDF-1.7\n".into(), &[&all, objects].concat(), "/Info 99 0 R")
}

/// Appends an update that replaces or adds these objects.
pub fn updated(file: &[u8], objects: &[Object]) -> Vec<u8> {
    let tail = String::from_utf8_lossy(&file[file.len() - 30..]).into_owned();
    let previous = tail.split_whitespace().rev().nth(1).unwrap();
    with_objects(file.into(), objects, &format!("/Prev {previous}"))
}

/// Gives the first page with one annotation, whose appearance draws `look` in the page's own coordinates.
pub fn annotated(entries: &str, [x, y, width, height]: [u32; 4], look: &str) -> Vec<Object> {
    let area = format!("[{x} {y} {} {}]", x + width, y + height);
    vec![
        first_page(&format!("/Annots [<< {entries} /Rect {area} /AP << /N 90 0 R >> >>]")),
        (90, stream(&format!("/Subtype /Form /BBox {area} /Resources << {RESOURCES} >>"), look)),
    ]
}
