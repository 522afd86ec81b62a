// node free-port.mjs FILE: prints the loopback port remembered in FILE, or if there is none or
// it is taken, a free one. Other files in FILE's folder hold ports that are spoken for.
import { randomInt } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";

const isFree = (port) =>
  new Promise((resolve) => {
    const server = createServer().once("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });

const read = (path) => Number(readFileSync(path, "utf8"));
const file = process.argv[2];
const spokenFor = readdirSync(dirname(file)).map((name) => read(join(dirname(file), name)));
// Below the range that the kernel hands to outgoing connections.
const drawn = Array.from({ length: 100 }, () => randomInt(20000, 30000)).filter((port) => !spokenFor.includes(port));

for (const port of existsSync(file) ? [read(file), ...drawn] : drawn) {
  if (await isFree(port)) {
    console.log(String(port));
    process.exit(0);
  }
}
console.error("cannot listen on 127.0.0.1");
process.exit(1);
