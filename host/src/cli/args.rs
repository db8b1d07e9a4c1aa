//! The command line.

use crate::sandbox::api::Region;
use crate::tools::{ALGORITHMS, VIEWS};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;

/// What an image is, where it came from, whether it is a copy and what was changed.
///
/// An IMAGE is a path, or an http(s), file or data URL. Exit status: 0 done, 1 compare or diff
/// found a difference, 2 failure.
#[derive(Parser)]
#[command(name = "image-forensics", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the tool's own result, one line for each input
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub flags: crate::settings::Flags,
}

#[derive(Args)]
pub struct Images {
    #[arg(required = true, value_name = "IMAGE", value_hint = clap::ValueHint::FilePath)]
    pub images: Vec<OsString>,
}

#[derive(Args)]
pub struct Pair {
    #[arg(value_name = "IMAGE_A", value_hint = clap::ValueHint::FilePath)]
    pub a: OsString,
    #[arg(value_name = "IMAGE_B", value_hint = clap::ValueHint::FilePath)]
    pub b: OsString,
}

#[derive(Args)]
pub struct Serve {
    /// Streamable HTTP at /mcp instead of stdio
    #[arg(long)]
    pub http: bool,
    /// Address, with or without a port; any but loopback needs IMAGE_FORENSICS_TOKEN
    #[arg(long, requires = "http", value_name = "ADDRESS")]
    pub bind: Option<String>,
    /// Further Host headers to accept, as behind a proxy
    #[arg(long, requires = "http", value_delimiter = ',', value_name = "HOSTS")]
    pub allowed_hosts: Vec<String>,
    /// Further Origin headers to accept, such as https://app.example.com:443
    #[arg(long, requires = "http", value_delimiter = ',', value_name = "ORIGINS")]
    pub allowed_origins: Vec<String>,
    /// Folders that tools may read, besides --allowed-dirs
    #[arg(value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report the evidence about an image's history
    Inspect {
        #[command(flatten)]
        images: Images,
        /// "full" adds the pixel checks
        #[arg(long, value_parser = ["quick", "full"], default_value = "quick")]
        depth: String,
        /// Also write a self-contained report
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
    /// Format, size, mode and frames
    Facts(Images),
    /// Camera, time, exposure and position
    Exif {
        #[command(flatten)]
        images: Images,
        /// Every EXIF, XMP, IPTC, ICC-header and text entry
        #[arg(long)]
        all_tags: bool,
    },
    /// SHA-256 and perceptual hashes
    Hashes {
        #[command(flatten)]
        images: Images,
        /// Hashes to add, comma-separated
        #[arg(long, short, value_delimiter = ',', value_parser = PossibleValuesParser::new(ALGORITHMS))]
        algorithms: Vec<String>,
    },
    /// Whether one image is a copy of the other
    Compare(Pair),
    /// What changed between two images, and where
    Diff {
        #[command(flatten)]
        pair: Pair,
        /// Colour tolerance from 0 to 1, as in pixelmatch
        #[arg(long, default_value_t = 0.1)]
        threshold: f64,
        /// Count anti-aliased pixels too
        #[arg(long)]
        include_aa: bool,
        /// Leave this area of the second image out; may be repeated
        #[arg(long, value_parser = region, value_name = "X,Y,W,H")]
        ignore: Vec<Region>,
        /// Do not look for inserted or removed rows
        #[arg(long)]
        no_align: bool,
        /// Write the full-size diff picture
        #[arg(long, short, value_name = "FILE.png")]
        output: Option<PathBuf>,
    },
    /// Verify Content Credentials (C2PA)
    Credentials(Images),
    /// Write a picture to look at
    View {
        #[command(flatten)]
        images: Images,
        #[arg(long, value_parser = PossibleValuesParser::new(VIEWS), default_value = "plain")]
        view: String,
        /// Zoom into this area
        #[arg(long, value_parser = region, value_name = "X,Y,W,H")]
        region: Option<Region>,
        /// [default: a new file in the output folder]
        #[arg(long, short, value_name = "FILE.png")]
        output: Option<PathBuf>,
    },
    /// Group the copies in a folder tree, or search it for one image
    Duplicates {
        directory: PathBuf,
        /// Search for this image
        #[arg(value_hint = clap::ValueHint::FilePath)]
        image: Option<OsString>,
        /// Also write a self-contained page with thumbnails
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
    /// Upload to the paid NeuroVerify service for a deepfake risk level
    Detect {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// [default: video for a video's extension, else image]
        #[arg(long, value_parser = ["image", "video"])]
        media: Option<String>,
        /// Frames of a video to sample, 1 to 100
        #[arg(long, default_value_t = crate::neuroverify::DEFAULT_FRAMES)]
        max_frames: i64,
    },
    /// Run the MCP server
    Serve(Serve),
    /// The embedded WebAssembly components
    #[command(subcommand)]
    Component(ComponentCommand),
    /// The C2PA trust lists
    #[command(subcommand)]
    Trust(TrustCommand),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum ComponentCommand {
    /// Write the components and their WIT into a folder
    Export { dir: PathBuf },
}

#[derive(Subcommand)]
pub enum TrustCommand {
    /// Download the lists and replace the installed ones
    Update,
}

fn region(text: &str) -> Result<Region, &'static str> {
    match text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<u32>, _>>().as_deref() {
        Ok(&[x, y, width, height]) if width > 0 && height > 0 => Ok(Region { x, y, width, height }),
        _ => Err("expected four whole numbers, such as 10,20,300,40, with a width and height of at least 1"),
    }
}
