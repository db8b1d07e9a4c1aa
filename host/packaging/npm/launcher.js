#!/usr/bin/env node
// Starts the binary that npm has chosen for this machine among the optional dependencies.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`image-forensics: ${message}`);
  process.exit(2);
}

function binary() {
  const name = `image-forensics-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(
      `${name}/image-forensics${process.platform === "win32" ? ".exe" : ""}`,
    );
  } catch {
    return fail(
      `The package ${name} is missing. Either optional dependencies were left out, or there is no such build.`,
    );
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
  process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`It cannot be started: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
