// The official conformance suite's scenarios that do not need its own example tools.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { BINARY, ROOT } from "./support.js";

const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "prompts-list",
  "resources-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

const server = spawn(BINARY, ["serve", "--http", "--port", "0"]);
after(() => server.kill());
const [url] = /http\S+/.exec(await once(server.stderr, "data"));

for (const scenario of SCENARIOS) {
  test(scenario, () => {
    const suite = join(ROOT, "node_modules/.bin/conformance");
    const { status, stdout, stderr } = spawnSync(suite, ["server", "--url", url, "--scenario", scenario], {
      cwd: tmpdir(),
      encoding: "utf8",
    });
    assert.equal(status, 0, stdout + stderr);
  });
}
