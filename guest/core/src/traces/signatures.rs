//! How image generators mark their files. To add one, add a row; the first row that fits wins.

/// This says where a prompt or a model's name is found.
pub enum Source {
    /// It lies in the matching entry, from after the first text (or the start, if empty) to the first of the others.
    Between(&'static str, &'static [&'static str]),
    /// It is the first string under one of these keys, at any depth of the matching entry, which is JSON.
    Json(&'static [&'static str]),
    /// The whole of another entry.
    Entry(&'static str),
    /// The text that a ComfyUI graph feeds to a sampler's `positive` input.
    Graph,
}

pub struct Signature {
    pub generator: &'static str,
    /// The entry has one of these names, in any case. None means any entry.
    pub names: &'static [&'static str],
    /// Its text holds all of these.
    pub holds: &'static [&'static str],
    pub prompt: &'static [Source],
    pub model: &'static [Source],
}

use Source::{Between, Entry, Graph, Json};

const fn row(
    generator: &'static str,
    names: &'static [&'static str],
    holds: &'static [&'static str],
    prompt: &'static [Source],
    model: &'static [Source],
) -> Signature {
    Signature { generator, names, holds, prompt, model }
}

const WEBUI_PROMPT: &[Source] = &[Between("", &["\nNegative prompt:", "Steps: "])];
const WEBUI_MODEL: &[Source] =
    &[Between(" Model: ", &[",", "\n"]), Between("\"modelName\":\"", &["\""]), Between("Model hash: ", &[",", "\n"])];
const JSON_PROMPT: &[Source] = &[Json(&["positive_prompt", "prompt", "Prompt", "c"])];
const JSON_MODEL: &[Source] = &[Json(&[
    "base_model",
    "Base Model",
    "base_model_name",
    "model_name",
    "model_weights",
    "model",
    "use_stable_diffusion_model",
    "name",
])];
const COMFY_MODEL: &[Source] = &[Json(&["ckpt_name", "unet_name", "model_name"])];
const TOOL: &[&str] = &["Software", "CreatorTool", "Make", "HistorySoftwareAgent"];

pub const SIGNATURES: &[Signature] = &[
    row("SwarmUI", &[], &["\"sui_image_params\""], JSON_PROMPT, JSON_MODEL),
    row("Fooocus", &[], &["Steps: ", "Version: Fooocus"], WEBUI_PROMPT, WEBUI_MODEL),
    row("RuinedFooocus", &[], &["\"software\"", "\"RuinedFooocus\""], JSON_PROMPT, JSON_MODEL),
    row("FooocusPlus", &[], &["\"FooocusPlus ", "{"], JSON_PROMPT, JSON_MODEL),
    row("Fooocus", &[], &["\"Fooocus v"], JSON_PROMPT, JSON_MODEL),
    row("Fooocus", &[], &["\"base_model\"", "\"sampler\"", "\"prompt\""], JSON_PROMPT, JSON_MODEL),
    row("Fooocus", &[], &["\"base_model\"", "\"negative_prompt\"", "\"performance\""], JSON_PROMPT, JSON_MODEL),
    row("a fork of Fooocus", &[], &["\"Base Model\"", "\"Sampler\"", "\"Prompt\""], JSON_PROMPT, JSON_MODEL),
    row("a fork of Fooocus", &[], &["\"base_model_name\"", "\"sampler_name\"", "\"seed\""], JSON_PROMPT, JSON_MODEL),
    row("SD.Next", &[], &["Steps: ", "App: SD.Next"], WEBUI_PROMPT, WEBUI_MODEL),
    row("Civitai", &[], &["Steps: ", "Civitai resources:"], WEBUI_PROMPT, WEBUI_MODEL),
    row("Forge (AUTOMATIC1111 family)", &[], &["Steps: ", "Sampler: ", "Version: neo"], WEBUI_PROMPT, WEBUI_MODEL),
    row("Forge (AUTOMATIC1111 family)", &[], &["Steps: ", "Sampler: ", "Version: f"], WEBUI_PROMPT, WEBUI_MODEL),
    row("ComfyUI", &[], &["\"class_type\"", "\"inputs\""], &[Graph, Json(&["text", "text_g", "prompt"])], COMFY_MODEL),
    row("AUTOMATIC1111", &[], &["Steps: ", "Sampler: "], WEBUI_PROMPT, WEBUI_MODEL),
    row("AUTOMATIC1111", &[], &["Steps: ", "CFG scale: "], WEBUI_PROMPT, WEBUI_MODEL),
    row("ComfyUI", &[], &["\"last_node_id\"", "\"nodes\""], &[], &[]),
    row(
        "InvokeAI",
        &["invokeai_metadata", "sd-metadata", "invokeai"],
        &["{"],
        JSON_PROMPT,
        &[Json(&["model_name", "model_weights", "name", "model"])],
    ),
    row("InvokeAI", &["invokeai_graph", "invokeai_workflow"], &["{"], JSON_PROMPT, &[]),
    row("InvokeAI", &["Dream"], &[" -S"], &[Between("\"", &["\" -"])], &[]),
    row("NovelAI", &[], &["\"Software\"", "NovelAI"], &[Json(&["Description"])], &[Json(&["Source"])]),
    row("NovelAI", TOOL, &["NovelAI"], &[Entry("Description"), Entry("ImageDescription")], &[Entry("Source")]),
    row("NovelAI", &[], &["\"n_samples\"", "\"uc\"", "\"sampler\""], JSON_PROMPT, &[]),
    row("Easy Diffusion", &[], &["\"use_stable_diffusion_model\""], JSON_PROMPT, JSON_MODEL),
    row(
        "Easy Diffusion",
        &["use_stable_diffusion_model"],
        &[],
        &[Entry("prompt")],
        &[Entry("use_stable_diffusion_model")],
    ),
    row("Draw Things", TOOL, &["Draw Things"], &[Entry("Description")], &[]),
    row(
        "Midjourney",
        &["Description", "ImageDescription", "Caption-Abstract"],
        &[" Job ID: ", "-"],
        &[Between("", &[" Job ID: "])],
        &[],
    ),
    row("Midjourney", TOOL, &["Midjourney"], &[Entry("Description")], &[]),
    row("Grok", &["ImageDescription", "UserComment", "Description"], &["Signature: ", BASE64_RUN], &[], &[]),
    row("Adobe Firefly", TOOL, &["Adobe Firefly"], &[], &[]),
    row("DALL-E", TOOL, &["DALL-E"], &[], &[]),
    row("Ideogram", TOOL, &["Ideogram"], &[], &[]),
    row("Stable Diffusion", TOOL, &["Stable Diffusion"], &[], &[]),
    row("FLUX", TOOL, &["Black Forest Labs"], &[Entry("ImageDescription")], &[Entry("Model")]),
    row("Google AI", &["Credit"], &["with Google AI"], &[], &[]),
    row("Apple Image Playground", &["Credit"], &["Apple Image Playground"], &[], &[]),
    row("Meta AI", &["Credit", "SpecialInstructions", "Instructions"], &["Imagined with"], &[], &[]),
    row("an unnamed generator (China's TC260 label)", &["Aigc"], &["Label"], &[], &[]),
    row("an unnamed generator (China's TC260 label)", &[], &["\"ContentProducer\"", "\"Label\""], &[], &[]),
    row(
        "an unnamed generator (IPTC label)",
        &["AISystemUsed"],
        &[],
        &[Entry("AIPromptInformation")],
        &[Entry("AISystemUsed")],
    ),
    row("an unnamed generator, in part (IPTC label)", SOURCE_TYPE, &["compositeWithTrainedAlgorithmicMedia"], &[], &[]),
    row("an unnamed generator, in part (IPTC label)", SOURCE_TYPE, &["compositeSynthetic"], &[], &[]),
    row("an unnamed generator (IPTC label)", SOURCE_TYPE, &["trainedAlgorithmicMedia"], &[], &[]),
];

const SOURCE_TYPE: &[&str] = &["DigitalSourceType", "DigitalSourceFileType"];

/// In `holds`, stands for an unbroken run of at least 64 base64 characters.
pub const BASE64_RUN: &str = "<base64>";
