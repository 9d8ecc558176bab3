// Serves fff's grep over stdio, with just the part of MCP that the benchmark's client speaks.
import { createInterface } from "node:readline";
import { FileFinder } from "@ff-labs/fff-node";

function must(result) {
  if (!result.ok) throw new Error(result.error);
  return result.value;
}

// Its content index, its cache of mapped files and its watcher are on by default.
const finder = must(FileFinder.create({ basePath: process.cwd(), aiMode: true }));
if (!must(await finder.waitForIndexReady(600_000))) throw new Error("fff has not finished its index");

// Like Agentic's, this search minds case and gives up to 100 lines.
function grep(pattern) {
  const { items } = must(finder.grep(pattern, { mode: "plain", smartCase: false, pageSize: 100 }));
  return items.map((item) => `${item.relativePath}:${item.lineNumber}:${item.lineContent}\n`).join("");
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = method === "tools/call" ? { content: [{ type: "text", text: grep(params.arguments.pattern) }] } : {};
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, result }) + "\n");
}
finder.destroy();
