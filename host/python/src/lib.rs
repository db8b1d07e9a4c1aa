//! `image_forensics._native`: the engine for Python. The package around it gives the names, types and exceptions.

mod interrupt;
mod request;

use image_forensics::{Config, Engine, Error, Input, Record};
use interrupt::Interrupt;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use request::{Answer, Request};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pyo3::create_exception!(_native, Failure, PyException, "Its argument is the engine's error as JSON.");

#[derive(FromPyObject)]
enum Source {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl Source {
    fn open(&self) -> Result<Input, Error> {
        match self {
            Self::Bytes(bytes) => Ok(Input::bytes(&bytes[..])),
            Self::Path(path) => Input::open(path),
        }
    }
}

fn failure(error: Error) -> PyErr {
    Failure::new_err(serde_json::json!(error).to_string())
}

/// This process's. The lock is only held under the GIL, and so never across a fork.
fn engine(_: Python) -> PyResult<Engine> {
    static SHARED: Mutex<Option<(u32, Engine)>> = Mutex::new(None);
    let (mut shared, process) = (SHARED.lock().expect("no holder panics"), std::process::id());
    // A parent's engine lacks its threads here, and its locks may be held for good, so it cannot even be dropped.
    std::mem::forget(shared.take_if(|(owner, _)| *owner != process));
    if let Some((_, engine)) = &*shared {
        return Ok(engine.clone());
    }
    Ok(shared.insert((process, Engine::new(Config::from_env().map_err(failure)?))).1.clone())
}

/// Without the GIL, until it is done or Ctrl-C is pressed.
fn run<T: Send>(py: Python, work: impl FnOnce(&Engine) -> Result<T, Error> + Send) -> PyResult<T> {
    let interrupt = Arc::new(Interrupt::new());
    let engine = engine(py)?.observed(interrupt.clone());
    let outcome = py.detach(|| work(&engine));
    interrupt.take().map_or_else(|| outcome.map_err(failure), Err)
}

/// `request` is JSON. Returns the data as JSON, the warnings, and any bytes that go with them.
#[pyfunction]
fn call(py: Python, request: &str, sources: Vec<Source>, folders: Vec<PathBuf>) -> PyResult<Answer> {
    let request: Request = serde_json::from_value(serde_json::from_str(request).map_err(invalid)?).map_err(invalid)?;
    run(py, |engine| request.answer(engine, sources.iter().map(Source::open).collect::<Result<_, _>>()?, &folders))
}

fn invalid(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pyfunction]
fn match_fingerprints(py: Python, a: PyBackedBytes, b: PyBackedBytes) -> PyResult<String> {
    run(py, |engine| Ok(serde_json::json!(engine.match_fingerprints(&a, &b)?).to_string()))
}

/// A picture as the columns of the Spark job.
#[derive(Default, IntoPyObject)]
struct Row {
    part: Option<String>,
    error: Option<String>,
    sha256: Option<String>,
    particulars: Vec<u8>,
    fingerprint: Vec<u8>,
    keys: Vec<i64>,
    probes: Vec<i64>,
    voters: Vec<u16>,
}

#[pyfunction]
fn keyed_pictures(py: Python, source: Source) -> PyResult<Vec<Row>> {
    let row = |(part, outcome): (_, Result<image_forensics::Keyed, String>)| match outcome {
        Err(error) => Row { part, error: Some(error), ..Row::default() },
        Ok(keyed) => {
            let (probes, voters) = keyed.probes.into_iter().map(|(key, voter)| (key.cast_signed(), voter)).unzip();
            let (Record { particulars, fingerprint }, keys) =
                (keyed.record, keyed.keys.into_iter().map(u64::cast_signed));
            Row {
                part,
                error: None,
                sha256: Some(keyed.sha256),
                particulars,
                fingerprint,
                keys: keys.collect(),
                probes,
                voters,
            }
        }
    };
    run(py, |engine| Ok(engine.keyed_pictures(&source.open()?)?.into_iter().map(row).collect()))
}

/// Each picture is its file's name, its particulars and its fingerprint. Returns the groups as JSON.
#[pyfunction]
fn group_records(py: Python, pictures: Vec<(PathBuf, Vec<u8>, Vec<u8>)>) -> PyResult<String> {
    let records =
        pictures.into_iter().map(|(path, particulars, fingerprint)| (path, Record { particulars, fingerprint }));
    run(py, |engine| Ok(serde_json::json!(engine.group_records(records.collect())?).to_string()))
}

/// The command line. Returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| image_forensics::main_with(arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("Failure", module.py().get_type::<Failure>())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(call, module)?)?;
    module.add_function(wrap_pyfunction!(match_fingerprints, module)?)?;
    module.add_function(wrap_pyfunction!(keyed_pictures, module)?)?;
    module.add_function(wrap_pyfunction!(group_records, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)
}
