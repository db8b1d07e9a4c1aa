//! A PDF's pages and pictures as it shows them, and two PDFs side by side.

use crate::paper::*;
use crate::support::*;
use image::{DynamicImage, GenericImageView, ImageFormat};
use serde_json::{Value, json};

fn photo() -> DynamicImage {
    image::load_from_memory(&bytes("photo.jpg")).unwrap()
}

fn as_jpeg(picture: &DynamicImage) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Jpeg).unwrap();
    jpeg(picture.dimensions(), file.into_inner())
}

fn drawn(scratch: &Scratch, file: &[u8], part: &str) -> (DynamicImage, String) {
    let (path, output) = (scratch.file("drawn.pdf", file), scratch.path("drawn.png"));
    let (status, printed, complaint) = scratch.run(&["view", &path, "--part", part, "-o", &output, "--json"]);
    assert_eq!(status, 0, "{printed}{complaint}");
    (image::open(output).unwrap(), printed)
}

fn has_ink(page: &DynamicImage) -> bool {
    page.to_luma8().pixels().any(|level| level[0] < 100)
}

#[test]
fn a_page_is_a_part_and_a_sheet_shows_the_pages_first() {
    let scratch = Scratch::new();
    let file = pdf(&[&terms(), "99 0 0 99 0 0 cm /X100 Do"], &[first_page("/Rotate 90"), (100, as_jpeg(&photo()))]);
    let (path, mut server) = (scratch.file("report.pdf", file), scratch.server());
    let mut facts = |part| server.call("image_facts", json!({ "url": path, "part": part }));
    assert_has(&facts("p1")["data"], json!({ "width": 1755, "height": 1240 }));
    assert_has(&facts("p2")["data"], json!({ "width": 1240, "height": 1755 }));
    assert_mentions(&facts("p3")["error"], "Its last is p2");
    assert_has(&server.on("view_image", &path)["data"], json!({ "parts": ["p1", "p2", "p2.1"] }));
    assert_mentions(&server.call("image_facts", json!({ "url": fixture("photo.jpg"), "part": "p1" })), "Only a PDF");
}

#[test]
fn a_field_without_a_look_is_drawn_and_what_is_not_drawn_is_named() {
    let scratch = Scratch::new();
    let with = |entries: &str| pdf(&[""], &[first_page(&format!("/Annots [<< {entries} /Rect [50 300 200 316] >>]"))]);
    let (page, printed) = drawn(&scratch, &with("/Subtype /Widget /FT /Tx /V (1,180.00)"), "p1");
    assert!(has_ink(&page) && !printed.contains("Not drawn"), "{printed}");
    assert!(drawn(&scratch, &with("/Subtype /Highlight"), "p1").1.contains("Not drawn on page 1: a mark on the text."));
    let form = (1, "<< /Type /Catalog /Pages 2 0 R /NeedsRendering true /AcroForm << /XFA 100 0 R >> >>".into());
    assert!(drawn(&scratch, &pdf(&[""], &[form, (100, stream("", "<xdp/>"))]), "p1").1.contains("XFA form"));
    assert_eq!(scratch.run(&["parts", &scratch.path("drawn.pdf")]).0, 1);
}

#[test]
fn an_odd_number_or_bare_parameters_lose_nothing() {
    let scratch = Scratch::new();
    let odd = pdf(&["0 0 m 1e-05 10 l n 595 0 0 842 1E-7 0 cm /X100 Do"], &[(100, as_jpeg(&photo()))]);
    assert!(has_ink(&drawn(&scratch, &odd, "p1").0) && drawn(&scratch, &odd, "p1.1").0.width() == 640);

    // Each row is the one above it plus 100, and the whole is stored in one block that is not compressed.
    let rows = [0x78, 1, 1, 6, 0, 0xf9, 0xff, 2, 100, 100, 2, 100, 100, 5, 0x90, 1, 0x95];
    for filter in [
        "[/FlateDecode] /DecodeParms << /Predictor 12 /Columns 2 >>",
        "/FlateDecode /DecodeParms [<< /Predictor 12 /Columns 2 >>]",
    ] {
        let entries = format!("/ColorSpace /DeviceGray /BitsPerComponent 8 /Filter {filter}");
        let picture =
            drawn(&scratch, &pdf(&["/X100 Do"], &[(100, image(&entries, (2, 2), rows))]), "p1.1").0.to_luma8();
        assert_eq!([picture.get_pixel(0, 0)[0], picture.get_pixel(0, picture.height() - 1)[0]], [100, 200], "{filter}");
    }
}

fn compared_with_the_photo(scratch: &Scratch, server: &mut Server, file: &[u8]) -> Value {
    let arguments =
        json!({ "url_a": fixture("photo.jpg"), "url_b": scratch.file("report.pdf", file), "part_b": "p1.1" });
    server.call("compare_images", arguments)["data"]["match"].clone()
}

#[test]
fn a_picture_is_turned_as_its_page_shows_it_and_keeps_its_bytes() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    for (stored, matrix, page) in [
        (photo().flipv(), "400 0 0 -300 0 300", ""),
        (photo().rotate90(), "0 300 -400 0 400 0", ""),
        (photo().rotate270(), "300 0 0 400 0 0", "/Rotate 90"),
    ] {
        let file = pdf(&[&format!("{matrix} cm /X100 Do")], &[first_page(page), (100, as_jpeg(&stored))]);
        let transform = &compared_with_the_photo(&scratch, &mut server, &file)["transform"];
        let degrees = transform["rotation_degrees"].as_f64().unwrap();
        assert!(transform["mirrored"] == false && degrees.min(360.0 - degrees) < 1.0, "{matrix}: {transform}");
        let parts = server.on("list_parts", &scratch.path("report.pdf"));
        assert_has(&parts["data"]["parts"], json!([{ "format": "JPEG", "width": 640, "height": 480 }]));
    }
}

/// Lays pieces of one size side by side, in so many columns.
fn in_a_grid(pieces: &[DynamicImage], columns: u32) -> Vec<u8> {
    let (width, height) = pieces[0].dimensions();
    let place = |at: u32| {
        format!(
            "q {width} 0 0 {height} {} {} cm /X{} Do Q ",
            at % columns * width,
            800 - (at / columns + 1) * height,
            100 + at
        )
    };
    let content: String = (0..pieces.len() as u32).map(place).collect();
    pdf(&[&format!("0.5 0 0 0.5 0 0 cm {content}")], &Vec::from_iter((100..).zip(pieces.iter().map(as_jpeg))))
}

#[test]
fn bands_and_tiles_are_joined_and_photos_that_only_touch_are_not() {
    let scratch = Scratch::new();
    let mut server = scratch.server();
    let bands: Vec<_> = (0..12).map(|at| photo().crop_imm(0, 40 * at, 640, 40)).collect();
    let tiles: Vec<_> = (0..4).map(|at| photo().crop_imm(at % 2 * 320, at / 2 * 240, 320, 240)).collect();
    for (pieces, columns) in [(&bands, 1), (&tiles, 2)] {
        assert_eq!(
            compared_with_the_photo(&scratch, &mut server, &in_a_grid(pieces, columns))["verdict"],
            "same_picture"
        );
        let parts = server.on("list_parts", &scratch.path("report.pdf"));
        assert_has(&parts["data"]["parts"][1], json!({ "part": "p1.1.1", "kind": "auxiliary", "format": "JPEG" }));
    }
    let touching = scratch.file("two.pdf", in_a_grid(&[tiles[2].clone(), tiles[1].clone()], 2));
    assert_has(&server.on("list_parts", &touching)["data"]["parts"], json!([{ "part": "p1.1" }, { "part": "p1.2" }]));
}

#[test]
fn a_copiers_layers_are_one_picture_as_fine_as_the_mask() {
    let scratch = Scratch::new();
    let paper = as_jpeg(&DynamicImage::from(image::RgbImage::from_pixel(100, 140, [240; 3].into())));
    let stripes = image("/ImageMask true", (400, 560), [0xf0; 50 * 560]);
    let file = pdf(&["595 0 0 842 0 0 cm /X100 Do 0 0 1 rg /X101 Do"], &[(100, paper), (101, stripes)]);
    let scan = drawn(&scratch, &file, "p1.1").0.to_rgb8();
    assert_eq!(
        (scan.dimensions(), scan.get_pixel(1, 9).0, scan.get_pixel(5, 9).0),
        ((400, 560), [240; 3], [0, 0, 255])
    );
}

#[test]
fn a_diff_pairs_the_pages_and_quotes_what_changed() {
    let scratch = Scratch::new();
    let (cover, raised) = (text(50, 700, "With our compliments"), invoice(4711, "Total 4,180.00"));
    let a = scratch.file("a/invoice.pdf", pdf(&[&invoice(4711, TOTAL), &terms(), &text(50, 700, "The end")], &[]));
    let b = scratch.file("b/invoice.pdf", pdf(&[&cover, &raised, &terms()], &[]));
    let mut server = scratch.server();
    let pages = json!([
        { "status": "inserted", "part_b": "p1" },
        { "status": "changed", "part_a": "p1", "part_b": "p2" },
        { "status": "removed", "part_a": "p3" },
    ]);
    let changes = json!([{ "part": "p2", "before": "1,180.00", "after": "4,180.00" }]);
    let expected =
        json!({ "different": true, "part": "p2", "region_count": 1, "pages": pages, "text_changes": changes });
    assert_has(&server.on_pair("diff_images", &a, &b)["data"], expected);
    let (status, output, _) = scratch.run(&["diff", &scratch.path("a"), &scratch.path("b")]);
    assert!(status == 1 && output.contains("4,180.00"), "{output}");

    let [plain, anew, other] =
        [invoice(4711, TOTAL), invoice(4711, TOTAL) + "q Q", raised].map(|page| pdf(&[&page], &[]));
    let noted = pdf(
        &[&invoice(4711, TOTAL)],
        &[first_page("/Annots [<< /Subtype /Text /Contents (Pay more) /Rect [0 0 9 9] >>]")],
    );
    let mask = json!([{ "x": 880, "y": 720, "width": 120, "height": 50 }]);
    for (second, masks, is_different) in [(anew, json!([]), false), (other, mask, false), (noted, json!([]), true)] {
        let arguments = json!({ "url_a": scratch.file("a.pdf", &plain), "url_b": scratch.file("b.pdf", second), "ignore_regions": masks });
        assert_has(&server.call("diff_images", arguments)["data"], json!({ "different": is_different }));
    }
}

/// Gives the same invoice as another program prints it: smaller, elsewhere, and with the time at the page's edge.
fn printed_again() -> Vec<u8> {
    pdf(
        &[&format!("{} 0.9 0 0 0.9 20 30 cm {}", text(30, 820, "26/03/2024, 09:13"), invoice(4711, TOTAL)), &terms()],
        &[],
    )
}

#[test]
fn compare_tells_the_same_invoice_from_another_on_its_template() {
    let scratch = Scratch::new();
    let of = |number, total| pdf(&[&invoice(number, total), &terms()], &[]);
    let (first, mut server) = (scratch.file("a.pdf", of(4711, TOTAL)), scratch.server());
    for (second, verdict, same_layout) in [
        (of(4711, TOTAL), "identical", false),
        (updated(&of(4711, TOTAL), &[(99, "<< /Title (Copy) >>".into())]), "same_pixels", false),
        (printed_again(), "same_picture", false),
        (of(4711, "Total 4,180.00"), "partial", false),
        (of(4712, TOTAL), "different", true),
    ] {
        let compared = server.on_pair("compare_images", &first, &scratch.file("b.pdf", second));
        assert_has(&compared["data"]["match"], json!({ "verdict": verdict, "same_layout": same_layout }));
    }
}

#[test]
fn a_review_flags_one_invoice_in_two_claims_and_not_a_garages_next_or_its_terms() {
    let scratch = Scratch::new();
    let of = |number, total| pdf(&[&invoice(number, total), &terms()], &[]);
    let bundle = pdf(&[&text(50, 700, "Dear reviewer"), &invoice(5001, TOTAL)], &[]);
    let files = [
        ("claims/a/first.pdf", of(4711, TOTAL), Some("reused")),
        ("claims/b/again.pdf", printed_again(), Some("reused")),
        ("claims/c/raised.pdf", of(4711, "Total 4 180,00"), Some("reused")),
        ("claims/d/next.pdf", of(4712, TOTAL), None),
        ("claims/d/next-again.pdf", of(4712, TOTAL), None),
        ("claims/e/bundle.pdf", bundle, Some("reused")),
        ("claims/f/terms.pdf", pdf(&[&terms()], &[]), Some("shared_document")),
        ("claims/g/terms.pdf", pdf(&[&terms()], &[]), Some("shared_document")),
    ];
    scratch.file("closed/old.pdf", of(5001, TOTAL));
    files.iter().for_each(|(name, file, _)| _ = scratch.file(name, file));
    let (status, output, _) =
        scratch.run(&["review", "claims", "--archive", "closed", "--json", "--html", "case.html"]);
    let review: Value = serde_json::from_str(&output).unwrap();
    assert_has(&review["data"], json!({ "all_examined": true, "skipped": [], "strong_count": 4 }));
    for (name, _, check) in files {
        let row = review["data"]["files"].as_array().unwrap().iter().find(|row| row["path"] == name).unwrap();
        assert_has(&row["flags"], check.map_or(json!([]), |check| json!([{ "check": check }])));
    }
    assert!(status == 1 && !std::fs::read_to_string(scratch.path("case.html")).unwrap().contains("No preview"));
}

#[test]
fn an_office_invoice_is_held_against_others_by_its_words() {
    let scratch = Scratch::new();
    let paragraph = |words: &str| format!("<p><r><t>{}</t></r></p>", words.replacen(' ', " </t></r><r><t>", 1));
    let letter = |number: u32, total: &str| {
        let row = format!("<tr><tc>{}</tc><tc>{}</tc></tr>", paragraph("Front bumper and paint"), paragraph("990.00"));
        let head =
            paragraph("Harbour Lane Motors, 12 Quay Road") + &paragraph(&format!("Invoice {number} of 2024-03-25"));
        let body = format!("<document>{head}<tbl>{row}</tbl>{}</document>", paragraph(total));
        crate::containers::zip(&[("[Content_Types].xml", b"<Types/>".into()), ("word/document.xml", body.into())])
    };
    scratch.file("a/printed.pdf", pdf(&[&invoice(4711, TOTAL)], &[]));
    scratch.file("b/raised.docx", letter(4711, "Total 4,180.00"));
    scratch.file("c/next.docx", letter(4712, TOTAL));
    let review = scratch.server().call("review_folder", json!({ "directory": scratch.path("") }));
    assert_eq!(
        crate::review::flags(&scratch, &review),
        ["a/printed.pdf reused", "b/raised.docx reused", "c/next.docx"]
    );
}

#[test]
fn a_plain_picture_compiles_no_component_for_documents() {
    let scratch = Scratch::new().with("IMAGE_FORENSICS_CACHE_DIR", "$ROOT/own");
    std::fs::create_dir_all(scratch.root.join("own/components")).unwrap();
    assert_eq!(Scratch::new().run(&["facts", &fixture("photo.jpg")]).0, 0);
    let name = |entry: &std::fs::DirEntry| entry.file_name().into_string().unwrap();
    for entry in std::fs::read_dir(format!("{SHARED_CACHE}/components"))
        .unwrap()
        .flatten()
        .filter(|entry| name(entry).starts_with("analysis"))
    {
        let _ = std::fs::hard_link(entry.path(), scratch.root.join("own/components").join(entry.file_name()));
    }
    for arguments in [&["inspect", &fixture("other.jpg")][..], &["diff", &fixture("photo.jpg"), &fixture("edited.jpg")]]
    {
        assert!(scratch.run(arguments).0 < 2);
    }
    assert!(
        scratch
            .root
            .join("own/components")
            .read_dir()
            .unwrap()
            .flatten()
            .all(|entry| name(&entry).starts_with("analysis"))
    );
}
