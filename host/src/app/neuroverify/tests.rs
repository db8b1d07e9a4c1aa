//! The client against loopback servers, with a clock that does not wait.

#[path = "../../../../tests/product/loopback.rs"]
mod loopback;

use super::*;
use loopback::{listen, respond, serve};
use serde_json::{Value, json};
use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const KEY: &str = "made-up-test-key-0000";

#[derive(Default)]
struct TestClock {
    waits: Mutex<Vec<f64>>,
    never_wakes: bool,
    is_impatient: bool,
}

impl Clock for TestClock {
    fn sleep(&self, wait: Duration) -> BoxFuture<'_, ()> {
        self.waits.lock().unwrap().push(wait.as_secs_f64());
        if self.never_wakes { Box::pin(std::future::pending()) } else { Box::pin(async {}) }
    }

    fn jitter(&self) -> f64 {
        0.0
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(if self.is_impatient { 200 } else { 60_000 })
    }
}

struct Rig {
    client: Client,
    clock: Arc<TestClock>,
    request: Request,
    _folder: tempfile::TempDir,
}

impl Rig {
    fn new(origin: String, clock: TestClock, name: &str, content: &[u8]) -> Self {
        let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(clock));
        let path = folder.path().canonicalize().unwrap().join(name);
        std::fs::write(&path, content).unwrap();
        let client = Client::new(
            Config { key: KEY.into(), upload_dirs: vec![path.parent().unwrap().into()], origin, concurrency: 2 },
            clock.clone(),
        );

        let kind = if name.ends_with("mp4") { Kind::Video } else { Kind::Image };
        Self {
            client,
            clock,
            request: Request { kind, file_path: path.to_str().unwrap().into(), max_frames: DEFAULT_FRAMES },
            _folder: folder,
        }
    }

    async fn outcome(&self) -> Outcome {
        self.client.detect(&self.request, Arc::new(|_, _| ()), Arc::default()).await
    }

    async fn detect(&self) -> Value {
        json!(self.outcome().await)
    }
}

/// Numbers compare by value.
fn normal(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(normal).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), normal(value))).collect(),
        other => other.clone(),
    }
}

#[tokio::test]
async fn all_vectors_pass() {
    let vectors: Value = serde_json::from_str(include_str!("../../../../fixtures/neuroverify-vectors.json")).unwrap();
    assert_eq!(vectors["cases"].as_array().unwrap().len(), 69);
    for case in vectors["cases"].as_array().unwrap() {
        let (name, expect) = (vectors["file_names"][case["tool"].as_str().unwrap()].as_str().unwrap(), &case["expect"]);
        let replies = Arc::new(OnceLock::<Value>::new());
        let script = replies.clone();
        let (origin, requests) = serve(move |_, before, stream| {
            let reply = &script.get().unwrap()[before];
            let headers: String = reply["headers"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| format!("{name}: {}\r\n", value.as_str().unwrap()))
                .collect();
            let body = reply["raw_body"].as_str().map_or_else(|| reply["body"].to_string(), String::from);
            if let Some(status) = reply["status"].as_u64() {
                respond(&stream, status, &headers, body.as_bytes());
            }
        });
        let mut rig = Rig::new(origin, TestClock::default(), name, b"the whole file");
        rig.request.max_frames = case["arguments"]["max_frames"].as_i64().unwrap_or(DEFAULT_FRAMES);
        let path = json!(rig.request.file_path).to_string();
        let filled =
            case["replies"].to_string().replace("{{FILE_PATH}}", path.trim_matches('"')).replace("{{FILE_NAME}}", name);
        replies.set(serde_json::from_str(&filled).unwrap()).unwrap();

        let outcome = rig.outcome().await;
        let result = json!(outcome);
        let requests = requests.lock().unwrap();
        let got = json!({ "requests": requests.len(), "waits": *rig.clock.waits.lock().unwrap(), "isError": result["status"] == "error", "structuredContent": result });
        assert_eq!(normal(&got), normal(expect), "{}", case["name"]);
        let target = if name.ends_with("mp4") {
            format!("/detect/video?max_frames={}", rig.request.max_frames)
        } else {
            "/detect/image".into()
        };
        for request in requests.iter() {
            assert_eq!((request.target(), request.header("x-api-key")), (&*target, Some(KEY)));
            assert!(String::from_utf8_lossy(&request.body).contains("\r\n\r\nthe whole file\r\n--"));
        }
        let shown = outcome.presentation() + &result.to_string();
        assert!([KEY, name, &rig.request.file_path].iter().all(|secret| !shown.contains(secret)), "{}", case["name"]);
    }
}

#[tokio::test]
async fn calls_beyond_the_limit_queue() {
    let (running, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let (origin, requests) = serve(move |_, _, stream| {
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        while seen.load(SeqCst) < 2 {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(50));
        running.fetch_sub(1, SeqCst);
        respond(stream, 401, "", b"");
    });
    let rig = Rig::new(origin, TestClock::default(), "a.jpg", b"x");
    futures::future::join_all((0..6).map(|_| rig.detect())).await;
    assert_eq!((requests.lock().unwrap().len(), most.load(SeqCst)), (6, 2));
}

#[tokio::test]
async fn a_cancelled_call_starts_no_attempt_and_frees_its_slot() {
    let (origin, requests) = serve(|_, _, stream| respond(stream, 503, "", b""));
    let rig = Rig::new(origin, TestClock { never_wakes: true, ..TestClock::default() }, "a.jpg", b"x");
    let is_waiting = async {
        while rig.clock.waits.lock().unwrap().is_empty() {
            tokio::task::yield_now().await;
        }
        assert_eq!(rig.client.slots.available_permits(), 1);
    };
    tokio::select! { _ = rig.detect() => panic!("the wait ended"), () = is_waiting => {} }
    assert_eq!((requests.lock().unwrap().len(), rig.client.slots.available_permits()), (1, 2));
}

#[tokio::test]
async fn silence_times_out_and_an_endless_or_broken_reply_is_a_protocol_error() {
    let (origin, _) = serve(|_, _, mut stream| _ = stream.read(&mut [0]));
    let result =
        Rig::new(origin, TestClock { is_impatient: true, ..TestClock::default() }, "a.jpg", b"x").detect().await;
    assert_eq!(
        (&result["error"]["message"], &result["billable"]),
        (&json!("The analysis request timed out."), &Value::Null)
    );
    for body in [vec![b' '; 2 << 20], br#"{"a":"\ud800"}"#.into()] {
        let (origin, _) = serve(move |_, _, stream| respond(stream, 200, "", &body));
        assert_eq!(Rig::new(origin, TestClock::default(), "a.jpg", b"x").detect().await["error"]["code"], "protocol");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_before_the_upload_ends_is_read() {
    let origin = listen(|stream| {
        loopback::Request::read_head(&mut std::io::BufReader::new(&stream));
        respond(stream, 401, "", b"{}");
    });
    let rig = Rig::new(origin, TestClock::default(), "a.mp4", &vec![0; 40 << 20]);
    for _ in 0..50 {
        assert_eq!(rig.detect().await["error"]["code"], "authentication");
    }
}

#[tokio::test]
async fn a_file_that_shrinks_is_never_sent_as_whole() {
    let (origin, _) =
        serve(|request, _, stream| respond(stream, if request.body.ends_with(b"--\r\n") { 401 } else { 500 }, "", b""));
    let rig = Rig::new(origin, TestClock::default(), "a.jpg", &vec![1; 1 << 20]);
    let path = rig.request.file_path.clone();
    let sha256 = Arc::new(OnceLock::new());
    let shrink = Arc::new(move |_, _| std::fs::write(&path, "x").unwrap());
    let result = json!(rig.client.detect(&rig.request, shrink, sha256.clone()).await);
    assert_eq!((&result["status"], &result["billable"], sha256.get()), (&json!("error"), &Value::Null, None));
}
