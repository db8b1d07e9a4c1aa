//! `detect_image_authenticity` and `detect_video_authenticity`, in the shapes of `neuraldefend-mcp`.

use super::arguments::integer;
use super::{About, Answer, Call, Effect, Note, RawArguments, Tool, schema};
use crate::app::App;
use crate::app::neuroverify::{DEFAULT_FRAMES, Kind, Outcome, Request, Status};
use crate::{Error, Observer, Result};
use serde_json::{Value, json};
use std::sync::Arc;

macro_rules! guidance {
    () => {
        "The file leaves this machine for a third party (NeuroVerify) and may hold biometric data: call only when its \
         owner has authorised that, and only on a folder set aside for uploads. Tell the user beforehand that the call \
         may be billed, and confirm the tool and, for video, the frame count. Every call and every automatic retry is \
         a separate transaction: never repeat a call to get another score or resend rejected media unchanged, and get \
         fresh consent for a manual retry. No-face and several-face rejections are billed. Only `billable` tells the \
         cost (null means unknown); keep `transactionId` for disputes. Decide on `status`, then `level`; scores are \
         opaque. Unscored never means low risk. Video and audio are judged apart."
    };
}

pub const GUIDANCE: &str = guidance!();

pub struct Upload {
    about: About,
    kind: Kind,
    schema: fn() -> Value,
}

pub const IMAGE: Upload = Upload {
    about: About {
        name: "detect_image_authenticity",
        title: "Deepfake risk of a face image (paid upload)",
        description: concat!(
            "Uploads an image (at most 10 MiB, at least 224 x 224, exactly one face) for a deepfake risk level. ",
            guidance!()
        ),
        effect: Effect::Uploads,
        has_picture: false,
    },
    kind: Kind::Image,
    schema: schema::of_arguments::<ImageArguments>,
};

pub const VIDEO: Upload = Upload {
    about: About {
        name: "detect_video_authenticity",
        title: "Deepfake risk of a face video (paid upload)",
        description: concat!(
            "Uploads a video (at most 1.5 GB, one face) for deepfake risk levels of its picture and its sound. ",
            guidance!()
        ),
        effect: Effect::Uploads,
        has_picture: false,
    },
    kind: Kind::Video,
    schema: schema::of_arguments::<VideoArguments>,
};

#[derive(schemars::JsonSchema)]
struct ImageArguments {
    /// Absolute path of a file in an upload folder, with no links in it.
    file_path: String,
}

#[derive(schemars::JsonSchema)]
struct VideoArguments {
    #[schemars(flatten)]
    file: ImageArguments,
    /// Frames to sample; more cover more and take longer.
    #[schemars(default = "default_frames", range(min = 1, max = 100))]
    max_frames: i64,
}

fn default_frames() -> i64 {
    DEFAULT_FRAMES
}

impl Upload {
    /// By the rules of the server that we replace, which are not those of our other tools.
    fn request(&self, RawArguments(given): &RawArguments) -> Result<Request> {
        let file_path = given.get("file_path").and_then(Value::as_str).map(String::from);
        let file_path = file_path.ok_or_else(|| Error::invalid("file_path is required and must be a string."))?;
        let max_frames = match given.get("max_frames").filter(|_| self.kind == Kind::Video) {
            None => DEFAULT_FRAMES,
            // Out of range, so that it is refused and not taken for 1.
            Some(Value::Bool(_)) => 0,
            Some(value) => {
                integer(value).ok_or_else(|| Error::invalid("max_frames must be an integer from 1 through 100."))?
            }
        };
        let VideoArguments { file, max_frames } = VideoArguments { file: ImageArguments { file_path }, max_frames };
        Ok(Request { kind: self.kind, file_path: file.file_path, max_frames })
    }
}

fn not_set_up() -> Error {
    Error::invalid("detect needs NEURALDEFEND_API_KEY and NEURALDEFEND_MCP_ALLOWED_DIRS.")
}

pub fn run(call: &Call, request: &Request) -> Result<Outcome> {
    let (client, watch) = (call.app.uploads.as_ref().ok_or_else(not_set_up)?, call.watch.clone());
    let progress = Arc::new(move |sent, length| watch.progress(sent, length, "Uploading"));
    let sha256 = call.trail.as_ref().map(|trail| trail.upload_sha256.clone()).unwrap_or_default();
    let outcome = call.wait(client.detect(request, progress, sha256))?;
    if let Some((trail, id)) = call.trail.as_ref().zip(outcome.transaction_id.clone()) {
        trail.transaction_id.get_or_init(|| id);
    }
    Ok(outcome)
}

fn answer(outcome: Outcome) -> Answer {
    Answer { text: outcome.presentation(), ..Answer::of(json!(outcome), outcome.status == Status::Error) }
}

impl Tool for Upload {
    fn about(&self) -> &About {
        &self.about
    }

    fn input_schema(&self) -> Value {
        (self.schema)()
    }

    fn output_schema(&self) -> Option<Value> {
        None
    }

    fn answer(&self, call: &Call, arguments: &RawArguments) -> Result<Answer> {
        run(call, &self.request(arguments)?).map(answer)
    }

    fn refusal(&self, _: &RawArguments, error: Error) -> Answer {
        answer(Outcome::local_validation(self.kind, &error.message))
    }

    fn reject(&self, arguments: &RawArguments) -> Option<Answer> {
        self.request(arguments).err().map(|error| Answer::complaint(&error.message))
    }

    fn note(&self, app: &App, arguments: &RawArguments) -> Result<Note> {
        let client = app.uploads.as_ref().ok_or_else(not_set_up)?;
        let (bytes, modified) = client.preview(&self.request(arguments)?).map_err(Error::invalid)?;
        let recipient = client.recipient();
        let text =
            format!(" This uploads {bytes} bytes to NeuroVerify ({recipient}), a third party, and may be billed.");
        Ok(Note { text, state: format!("{modified:?}") })
    }
}
