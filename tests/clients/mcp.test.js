// The official TypeScript clients, over both transports and both lifecycles.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { BINARY, cli, fixture } from "./support.js";

const info = { name: "tests", version: "1" };
const kits = {
  initialize: [() => new Client(info), StdioClientTransport, StreamableHTTPClientTransport],
  stateless: [
    () => new v2.Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    Stdio2,
    v2.StreamableHTTPClientTransport,
  ],
};

for (const [lifecycle, [makeClient, Stdio, Http]] of Object.entries(kits)) {
  for (const transport of ["stdio", "http"]) {
    test(`${lifecycle} over ${transport}`, async (t) => {
      const [client, args] = [makeClient(), ["serve", fixture("")]];
      t.after(() => client.close());
      if (transport === "stdio") {
        await client.connect(new Stdio({ command: BINARY, args, env: process.env }));
      } else {
        const server = spawn(BINARY, [...args, "--http", "--port", "0"]);
        t.after(() => server.kill());
        // With a folder and no token, the server makes one and says where it is.
        let said = "";
        while (!said.includes("/mcp\n")) said += await once(server.stderr, "data");
        const headers = { authorization: `Bearer ${readFileSync(/that is in (.+)/.exec(said)[1], "utf8").trim()}` };
        await client.connect(new Http(new URL(/http:\S+/.exec(said)[0]), { requestInit: { headers } }));
      }
      const [url, other] = [fixture("photo.jpg"), fixture("repost.jpg")];
      const { tools } = await client.listTools();
      assert.equal(tools.length, 13);
      const directory = fixture("profiles");
      const special = {
        find_duplicates: { url, directory },
        review_folder: { directory },
        diff_folders: { directory_a: directory, directory_b: directory },
        match_hashes: { url, list_path: fixture("hashes.txt") },
      };
      for (const { name, inputSchema } of tools) {
        const given = special[name] ?? (inputSchema.properties.url_a ? { url_a: url, url_b: other } : { url });
        const result = await client.callTool({ name, arguments: given });
        assert.equal(JSON.parse(result.content[0].text).ok, true, name);
        if (name === "image_hashes") assert.deepEqual(result.structuredContent.data, cli("hashes", url));
      }
      const failed = await client.callTool({ name: "image_facts", arguments: { url: "invalid-url" } });
      assert.deepEqual([failed.isError, failed.structuredContent.error.code], [true, "INVALID_INPUT"]);
    });
  }
}
