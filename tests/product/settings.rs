//! Settings: bad ones, inherited ones and misspelt ones.

use crate::support::{Scratch, bytes, fixture};

#[test]
fn a_bad_setting_is_named_and_only_a_named_file_is_loaded() {
    for (name, value) in [
        ("PORT", "80a"),
        ("MAX_IMAGE_BYTES", "-1"),
        ("REQUEST_TIMEOUT", "nan"),
        ("IMAGE_FORENSICS_MAX_PIXELS", "0"),
        ("IMAGE_FORENSICS_PROXY", "proxy.test:3128"),
        ("IMAGE_FORENSICS_ALLOWED_DIRS", "$ROOT/absent"),
    ] {
        let (status, printed, complaint) =
            Scratch::new().with(name, value).run(if name == "PORT" { &["serve", "--http"] } else { &["serve"] });
        assert!(status == 2 && printed.is_empty() && complaint.contains(name), "{complaint}");
    }
    let scratch = Scratch::new();
    scratch.file(".env", "\u{feff}# saved by Notepad\r\nPORT=\"x\"\r\n");
    assert_eq!(scratch.run(&["serve"]).0, 0);
    assert!(scratch.run(&["serve", "--http", "--env-file", ".env"]).2.contains("PORT must be"));
    scratch.file("broken", "PORT=1\nNEURALDEFEND_API_KEY=top secret\n");
    let complaint = scratch.run(&["serve", "--env-file", "broken"]).2;
    assert!(complaint.contains("line 2") && !complaint.contains("secret"), "{complaint}");
}

#[test]
fn the_example_settings_list_every_flags_variable() {
    let (help, example) = (Scratch::new().run(&["--help"]).1, include_str!("../../.env.example"));
    let names: Vec<_> = help.split("[env: ").skip(1).map(|rest| rest.split(['=', ']']).next().unwrap()).collect();
    assert!(names.len() >= 12 && names.iter().all(|name| example.contains(&format!("{name}="))), "{names:?}");
}

#[test]
fn another_programs_variables_stop_no_command_that_can_do_without() {
    let scratch = Scratch::new().with("PORT", "tcp://10.0.0.1:80");
    assert_eq!(scratch.run(&["serve"]), (0, String::new(), String::new()));
    let scratch =
        scratch.with("NEURALDEFEND_API_KEY", "key").with("REQUEST_TIMEOUT", "30s").with("MAX_IMAGE_BYTES", "5MB");
    let (photo, (status, _, complaint)) = (fixture("photo.jpg"), scratch.run(&["facts", &fixture("photo.jpg")]));
    assert!(status == 0 && complaint.contains("REQUEST_TIMEOUT") && !complaint.contains("PORT"), "{complaint}");
    assert_eq!(scratch.run(&["facts", &photo, "--request-timeout", "1m"]).0, 2);
    assert!(scratch.run(&["detect", &photo]).2.contains("NEURALDEFEND_MCP_ALLOWED_DIRS is required"));
}

#[test]
fn a_misspelt_variable_is_named_and_a_misspelt_guard_stops_the_server() {
    for (name, status, hint) in [
        ("IMAGE_FORENSICS_POLCIY", 2, "mean IMAGE_FORENSICS_POLICY?"),
        ("IMAGE_FORENSICS_POLICY_FILE", 2, "mean IMAGE_FORENSICS_POLICY?"),
        ("IMAGE_FORENSIC_TOKEN", 2, "mean IMAGE_FORENSICS_TOKEN?"),
        ("IMAGE_FORENSICS_ALLOWED_DIR", 0, "mean IMAGE_FORENSICS_ALLOWED_DIRS?"),
        ("IMAGE_FORENSICS_PORT", 0, "mean PORT?"),
        ("IMAGE_FORENSICS_SERVICE_HOST", 0, "is ignored."),
    ] {
        let found = Scratch::new().with(name, "secret").run(&["serve"]);
        assert!(found.0 == status && found.2.contains(name) && found.2.contains(hint), "{found:?}");
        assert!(!found.2.contains("secret"));
    }
}

#[test]
#[cfg(unix)]
fn a_tilde_is_the_home_folder() {
    let scratch = Scratch::new().with("HOME", "$ROOT/home").with("IMAGE_FORENSICS_ALLOWED_DIRS", "~/photos");
    scratch.file("../home/photos/a.jpg", bytes("other.jpg"));
    scratch.file("../home/policy.toml", "");
    let scratch = scratch.with("IMAGE_FORENSICS_POLICY", "~/policy.toml").with("IMAGE_FORENSICS_OUTPUT_DIR", "~/out");
    assert_eq!(scratch.run(&["serve", "~/photos", "~"]).0, 0);
    let photo = scratch.root.join("home/photos/a.jpg");
    assert_eq!(scratch.server().on("image_facts", photo.to_str().unwrap())["ok"], true);
    assert!(scratch.run(&["view", photo.to_str().unwrap()]).0 == 0 && scratch.root.join("home/out").is_dir());
}

#[test]
fn the_doctor_shows_what_is_in_force_and_what_is_wrong_but_no_secret() {
    let scratch =
        Scratch::new().with("IMAGE_FORENSICS_TOKEN", "open-sesame").with("IMAGE_FORENSICS_MAX_PIXELS", "5000");
    let (status, printed, _) = scratch.run(&["doctor"]);
    assert!(status == 0 && printed.contains("5000") && !printed.contains("sesame"), "{printed}");
    assert_eq!(printed.matches("passed").count(), 6, "{printed}");
    scratch.file("lists/own.pem", crate::support::bytes("test-ca.pem"));
    let (status, printed, _) =
        scratch.run(&["doctor", "--trust-dir=lists", "--allowed-dirs=missing", "--policy=nowhere.toml"]);
    assert!(status == 1 && printed.contains("1 certificate") && printed.contains("2 problems"), "{printed}");
}
