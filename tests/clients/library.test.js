// The npm library against the command line. Build it first. MORE_FILES names a further folder to hold them together on.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { Components } from "../../target/js/image-forensics-wasm/components.js";
import { inspect } from "../../target/js/image-forensics-wasm/inspection.js";
import { Sandbox } from "../../target/js/image-forensics-wasm/node.js";
import { cli, fixture } from "./support.js";

const sandbox = new Sandbox({ seconds: 120 });
after(() => sandbox.close());
const fileAt = (path) => new File([readFileSync(path)], basename(path));
const within = (folder) => readdirSync(folder).map((name) => join(folder, name));

test("an inspection has the command line's findings, in its order and with its summary", async () => {
  const claims = ["C03/claim.eml", "C04/walk-around.mp4", "C09/invoice.pdf", "C11/break-in.jpg"];
  const paths = [...claims.map((name) => `week/${name}`), "edited.jpg", "formats/exif.avif", "invoices/rsa.pdf"].map(
    fixture,
  );
  for (const path of [...paths, ...(process.env.MORE_FILES ? within(process.env.MORE_FILES) : [])]) {
    const [ours, theirs] = [await sandbox.run("inspect", [fileAt(path)]), cli("inspect", path)];
    const words = ({ check, title, weight, summary }) => [check, title, weight, summary];
    assert.deepEqual([ours.summary, ours.findings.map(words)], [theirs.summary, theirs.findings.map(words)], path);
  }
});

test("a trust list makes a signer trusted, and a part can be asked about", async () => {
  const trustLists = [{ name: "test", kind: "signer-anchors", text: readFileSync(fixture("test-ca.pem"), "utf8") }];
  const states = [{}, { trustLists }].map((options) =>
    sandbox.run("credentials", [fileAt(fixture("signed.jpg"))], options),
  );
  assert.deepEqual(
    (await Promise.all(states)).map(({ state }) => state),
    ["valid", "trusted"],
  );
  const mail = fileAt(fixture("week/C03/claim.eml"));
  const [{ part, name }] = (await sandbox.run("parts", [mail])).pictures;
  assert.deepEqual([name, (await sandbox.run("facts", [mail], { part })).width], ["damage.jpg", 400]);
});

test("a check that traps or is late costs only itself", async () => {
  let check;
  const report = (message) => {
    check = message.check;
    if (check === "thumbnail_mismatch") throw new WebAssembly.RuntimeError("unreachable");
  };
  const components = new Components(async (url) => WebAssembly.compile(readFileSync(url)), report);
  const input = { bytes: readFileSync(fixture("edited.jpg")), maxPixels: 1n << 30n };
  const { findings, summary } = await inspect(components, input, { late: ["resizing"] });
  const said = (name) => findings.find((finding) => finding.check === name).summary;
  assert.match(said("thumbnail_mismatch"), /crashed/);
  assert.match(said("resizing"), /ran out of time/);
  assert.match(summary, /copied region.*Some checks could not be run/);
});
