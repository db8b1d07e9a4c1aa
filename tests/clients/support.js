import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BINARY = resolve(ROOT, process.env.IMAGE_FORENSICS ?? "target/debug/image-forensics");
export const fixture = (name) => resolve(ROOT, "fixtures", name);

/** The `data` of a command. Status 1 only says that two images differ. */
export function cli(...args) {
  try {
    return JSON.parse(execFileSync(BINARY, [...args, "--json"])).data;
  } catch (error) {
    if (error.status !== 1) throw error;
    return JSON.parse(error.stdout).data;
  }
}

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
